// The page without its story.
#pragma once

#include <string_view>

namespace gradus::detail {

// The files of viewer/ as one document. The build defines it.
std::string_view page_template();

}  // namespace gradus::detail
