// A mistake in what the user typed, shown with a caret under its place.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace gradus::cli {

// Some characters of one command-line argument, which must outlive it.
struct Place {
  std::string_view argument;
  std::size_t start = 0;
  std::size_t length = 0;

  [[nodiscard]] std::string_view text() const { return argument.substr(start, length); }
};

// Its message is the problem, the line with carets under the place, and the suggestion.
class Mistake : public std::runtime_error {
 public:
  Mistake(Place place, std::string_view problem, std::string_view suggestion = "");
};

// The candidate that `word` is most likely a misspelling of, or "" if none is near.
std::string_view nearest_word(std::string_view word,
                              const std::vector<std::string_view>& candidates);

// Whether this byte of UTF-8 carries on a character that an earlier byte began.
inline bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

}  // namespace gradus::cli
