// JSON as a stream of events, so that reading takes no memory for what is not kept.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gradus::detail {

// A value that has been read, or an object or an array that has just begun or ended.
struct JsonEvent {
  enum class Kind : std::uint8_t { object, array, end, string, whole_number, null, other };

  Kind kind;
  std::span<const std::string> path;  // the keys that lead to it, with "" for a place in an array
  std::string_view text{};
  std::uint64_t number = 0;
};

// Tells `visit` of everything in `json`. Returns the place of the first mistake, if there is one.
std::optional<std::size_t> parse_json(std::string_view json,
                                      const std::function<void(const JsonEvent&)>& visit);

// `text` as a JSON string. It is an error unless it is UTF-8.
std::string json_string(const std::string& text);

}  // namespace gradus::detail
