// Decides which spellings are one value.
#include "table/vocabulary.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "csv/cells.hpp"
#include "csv/levels.hpp"
#include "csv/unicode.hpp"

namespace gradus::detail {
namespace {

// A percentage has been divided already, and -0 + 0 is 0.
std::string spelled(double number, std::string_view unit) {
  return fmt::format("{}{}", number + 0.0, unit == "%" ? "" : unit);
}

// What a spreadsheet may leave of a value.
std::string loosest_value(std::string_view text) {
  if (is_missing_text(text)) return "";
  if (const Reading reading = read_number(trimmed(text)); reading.is_number()) {
    return spelled(reading.likeliest(), reading.unit);
  }
  std::string value = folded(text);
  if (value.size() > 1 && value.ends_with('.')) value.pop_back();
  return value;
}

// The digits of a name such as "007" or "1.10" all count.
std::string loose_value(std::string_view text) {
  text = trimmed(text);
  return loses_digits(text, read_number(text).with_point) ? std::string(text) : loosest_value(text);
}

// "Male" and "MALE" are one word. But "a" and "A", or "hid" and "hId", are probably two things.
bool is_word(std::string_view text) {
  const auto rises = [](char a, char b) { return a >= 'a' && a <= 'z' && b >= 'A' && b <= 'Z'; };
  return (text.size() > 2 || folded(text) == "no") && !read_number(text).is_number() &&
         std::ranges::adjacent_find(text, rises) == text.end();
}

bool is_other_spelling(const Tally& rarer, const Tally& commoner) {
  const bool is_slip = 10 * rarer.count < commoner.count;
  return is_slip || (is_word(rarer.value) && is_word(commoner.value)) ||
         (is_bare_number(rarer.value) && is_bare_number(commoner.value));
}

// Calls `use` with the levels and the codes of a column, which one of numbers gets for the purpose.
auto with_codes(const Column& column, const auto& use) {
  if (!column.is_numeric()) return use(column);
  Column text;
  LevelIndex index;
  for (std::int64_t row = 0; row < column.size(); ++row) {
    if (column.is_missing(row)) {
      text.codes.push_back(Column::missing);
      continue;
    }
    text.codes.push_back(index.code_of(
        column.is_spelled(row) ? column.text(row) : spelled(column.numbers[row], column.unit),
        text.levels));
  }
  return use(text);
}

}  // namespace

Vocabulary::Vocabulary(std::vector<std::string> values) : values_(std::move(values)) {
  for (std::int32_t code = 0; const std::string& value : values_) {
    exact_.emplace(composed(value), code);
    loose_.emplace(loose_value(value), code++);
  }
  for (std::int32_t code = 0; const std::string& value : values_)
    loose_.emplace(loosest_value(value), code++);
}

std::int32_t Vocabulary::find(std::string_view text) const {
  if (const auto found = exact_.find(composed(text)); found != exact_.end()) return found->second;
  const auto found = loose_.find(loose_value(text));
  return found == loose_.end() ? unknown : found->second;
}

std::vector<std::int32_t> Vocabulary::find_all(const Column& column) const {
  std::vector<std::int32_t> found = with_codes(column, [&](const Column& text) {
    std::vector<std::int32_t> meanings{find("")};
    for (const std::string& level : text.levels) meanings.push_back(find(level));
    std::vector<std::int32_t> codes = text.codes;
    for (std::int32_t& code : codes) code = meanings[code - Column::missing];
    return codes;
  });
  if (!column.is_numeric()) return found;

  // A mark such as "None" is missing among numbers, unless it is one of the values.
  for (std::size_t row = 0; row < column.codes.size(); ++row) {
    if (!std::isnan(column.numbers[row]) || column.codes[row] == Column::missing) continue;
    const std::int32_t code = find(column.levels[column.codes[row]]);
    if (code != unknown) found[row] = code;
  }
  return found;
}

std::vector<Tally> count_spellings(const Column& column, Rows rows) {
  std::vector<Tally> spellings = with_codes(column, [&](const Column& text) {
    std::vector<Tally> all(1);
    for (const std::string& level : text.levels) all.push_back({level});
    for (const std::int64_t row : rows) ++all[text.codes[row] - Column::missing].count;
    return all;
  });
  std::erase_if(spellings, [](const Tally& spelling) { return spelling.count == 0; });
  return spellings;
}

std::vector<Tally> tally(const Column& column, Rows rows) {
  std::vector<Tally> spellings = count_spellings(column, rows);
  std::ranges::stable_sort(spellings, std::greater(), &Tally::count);

  std::vector<Tally> values;
  std::map<std::string, std::size_t> by_look, by_meaning;
  for (Tally& spelling : spellings) {
    const std::string meaning = loose_value(spelling.value);
    const std::size_t kin = by_meaning.emplace(meaning, values.size()).first->second;
    const bool is_variant =
        kin < values.size() && (column.is_numeric() || is_other_spelling(spelling, values[kin]));
    const std::size_t place =
        by_look.emplace(composed(spelling.value), is_variant ? kin : values.size()).first->second;
    if (place == values.size()) {
      values.push_back({std::move(spelling.value)});
    } else {
      values[place].other_spellings.push_back(std::move(spelling.value));
    }
    values[place].count += spelling.count;
  }
  std::ranges::stable_sort(values, std::greater(), &Tally::count);
  return values;
}

}  // namespace gradus::detail
