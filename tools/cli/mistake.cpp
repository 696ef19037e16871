// Draws the carets, and finds the word that was probably meant.
#include "mistake.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace gradus::cli {
namespace {

// A long line is cut this far from the place, since a caret under a wrapped line points nowhere.
constexpr std::size_t bytes_around = 36;

std::size_t columns_of(std::string_view text) {
  return text.size() - std::ranges::count_if(text, continues_character);
}

std::string underlined(Place place) {
  const std::string_view all = place.argument;
  const std::size_t line_start = all.substr(0, place.start).rfind('\n') + 1;  // npos + 1 is 0
  const std::size_t line_end = std::min(all.find('\n', place.start), all.size());
  std::size_t first = line_start;
  std::size_t last = line_end;
  if (last - first > 2 * bytes_around) {
    first = place.start - std::min(place.start - first, bytes_around);
    last = std::min(last, place.start + bytes_around);
    while (first < place.start && continues_character(all[first])) ++first;
    while (last < line_end && continues_character(all[last])) ++last;
  }
  const std::string before = fmt::format("  {}{}", first > line_start ? "..." : "",
                                         all.substr(first, place.start - first));
  const std::string_view rest = all.substr(place.start, last - place.start);
  std::string line = fmt::format("{}{}{}", before, rest, last < line_end ? "..." : "");
  std::ranges::replace_if(line, [](unsigned char byte) { return std::iscntrl(byte) != 0; }, ' ');
  const std::size_t carets = std::max<std::size_t>(columns_of(rest.substr(0, place.length)), 1);
  return line + '\n' + std::string(columns_of(before), ' ') + std::string(carets, '^');
}

// The fewest insertions, deletions, changes and swaps of neighbours from a to b, ignoring case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) ==
           std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector<std::size_t> two_above(b.size() + 1);
  std::vector<std::size_t> above = two_above;
  std::vector<std::size_t> row = two_above;
  for (std::size_t i = 0; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    for (std::size_t j = 0; j <= b.size(); ++j) {
      row[j] = i == 0 || j == 0
                   ? i + j
                   : std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

Mistake::Mistake(Place place, std::string_view problem, std::string_view suggestion)
    : std::runtime_error(fmt::format("{}\n{}{}{}", problem, underlined(place),
                                     suggestion.empty() ? "" : "\n", suggestion)) {}

std::string_view nearest_word(std::string_view word,
                              const std::vector<std::string_view>& candidates) {
  std::string_view nearest;
  std::size_t too_far = std::min<std::size_t>(word.size() / 3, 2) + 1;
  for (const std::string_view candidate : candidates) {
    if (const std::size_t distance = edit_distance(word, candidate); distance < too_far) {
      too_far = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

}  // namespace gradus::cli
