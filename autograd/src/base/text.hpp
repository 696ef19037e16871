// Making any bytes safe to show.
#pragma once

#include <string>
#include <string_view>

namespace gradus::detail {

// `text` as valid UTF-8, with no control characters but newlines and tabs.
std::string printable(std::string_view text);

}  // namespace gradus::detail
