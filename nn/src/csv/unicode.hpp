// Comparing text that people typed, in any script.
#pragma once

#include <string>
#include <string_view>

namespace gradus::detail {

// Whether `text` is UTF-8, with no NUL in it.
bool is_text(std::string_view text);

// Without the spaces and tabs at either end.
inline std::string_view trimmed(std::string_view text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// The same for two texts that look alike: accents are composed, and the ends are trimmed.
std::string composed(std::string_view text);

// The same for two that differ only in letter case, in width, or in their kinds and runs of spaces.
std::string folded(std::string_view text);

// `folded`, without spaces or the punctuation that joins words: "Body Mass (g)" is "body_mass_g".
std::string loose_name(std::string_view name);

}  // namespace gradus::detail
