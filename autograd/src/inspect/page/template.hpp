// The page without its story.
#pragma once

#include <string>

namespace gradus::detail {

// The files of viewer/ as one document. The build defines it.
std::string page_template();

}  // namespace gradus::detail
