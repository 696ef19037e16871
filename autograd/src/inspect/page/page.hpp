// The story as one HTML page.
#pragma once

#include <string>

#include "inspect/explain/story.hpp"

namespace gradus::detail {

std::string page_of(const Story& story);

}  // namespace gradus::detail
