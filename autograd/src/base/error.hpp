// Failing with the name and the source line of the user's call.
#pragma once

#include <gradus/extend.hpp>
#include <string>

namespace gradus::detail {

using extend::Call;
using extend::Callback;
using extend::fail;

// The whole text of an Error: `message`, with the name and the line of the user's call.
std::string with_call_site(std::string message);

// "file:line".
std::string describe(Location where);

}  // namespace gradus::detail
