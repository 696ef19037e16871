// Failing with the name and the source line of the user's call.
#pragma once

#include <gradus/extend.hpp>
#include <string>

namespace gradus::detail {

using extend::Call;
using extend::Callback;
using extend::fail;

// "file:line".
std::string describe(Location where);

}  // namespace gradus::detail
