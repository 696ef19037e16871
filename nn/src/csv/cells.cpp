// Numbers as spreadsheets and people write them. Each is rewritten for from_chars.
#include "csv/cells.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <initializer_list>
#include <string>
#include <utility>

#include "csv/unicode.hpp"

namespace gradus::detail {
namespace {

using Spellings = std::initializer_list<std::string_view>;

bool is_any_of(std::string_view text, Spellings list) {
  return std::ranges::find(list, text) != list.end();
}

// Removes the first of `starts` that `text` begins with, and returns it.
std::string_view take(std::string_view& text, Spellings starts) {
  for (const std::string_view start : starts) {
    if (!text.starts_with(start)) continue;
    text.remove_prefix(start.size());
    return start;
  }
  return {};
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits =
      text.substr(0, std::ranges::find_if_not(text, is_digit) - text.begin());
  text.remove_prefix(digits.size());
  return digits;
}

std::string_view take_space(std::string_view& text) {
  return take(text, {" ", "\u00A0", "\u202F", "\u2009"});
}

double whole_text_as_number(std::string_view text) {
  double value = no_number;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? value : no_number;
}

// Moves the whole part of a number from `text` to `plain`, without the marks between its groups.
// The last group has three digits. Those before it may have two, as in India.
void take_whole_part(std::string_view& text, char decimal, std::string& plain) {
  plain += take_digits(text);
  if (plain.empty() || plain.size() > 3 || plain[0] == '0') return;
  std::string groups;
  for (std::string_view rest = text;;) {
    if (take(rest, {decimal == '.' ? "," : ".", "'", "’"}).empty() && take_space(rest).empty())
      return;
    const std::string_view group = take_digits(rest);
    groups += group;
    if (group.size() == 2 && decimal == '.') continue;
    if (group.size() != 3) return;
    plain += std::exchange(groups, "");
    text = rest;
  }
}

bool is_unit(std::string_view text) {
  constexpr std::size_t longest = 12;
  const auto starts_word = [](unsigned char c) { return (c | 32U) - 'a' < 26 || c > 0x80; };
  // A digit could be the rest of a code, such as 4B7. One at the end of m/s2 is taken for that too.
  return text.size() <= longest && (starts_word(text[0]) || is_any_of(text, {"%", "$"})) &&
         text.find_first_of("0123456789 ") == std::string_view::npos && is_text(text);
}

double dressed_number(std::string_view text, char decimal, std::string_view& unit) {
  int minuses = 0;
  if (text.starts_with('(') && text.ends_with(')')) {
    text = text.substr(1, text.size() - 2);
    ++minuses;
  }
  const auto take_minus = [&] { minuses += take(text, {"-", "−", "–"}).empty() ? 0 : 1; };
  if (take(text, {"+"}).empty()) take_minus();
  std::string_view beside = take(text, {"$", "€", "£", "¥", "₹"});
  if (!beside.empty()) take_space(text);
  take_minus();

  std::string plain;
  take_whole_part(text, decimal, plain);
  if (!take(text, {{&decimal, 1}}).empty()) (plain += '.') += take_digits(text);
  if (std::string_view rest = text; !take(rest, {"e", "E"}).empty()) {
    const std::string_view sign = take(rest, {"-", "+"});
    if (const std::string_view power = take_digits(rest); !power.empty()) {
      ((plain += 'e') += sign) += power;
      text = rest;
    }
  }
  take_minus();
  take_space(text);
  if (minuses > 1 || (!text.empty() && (!beside.empty() || !is_unit(text)))) return no_number;
  if (!text.empty()) beside = text;

  // Moving the exponent rounds once, so that 7.1% is the very number 0.071.
  const bool has_exponent = plain.find('e') != std::string::npos;
  if (beside == "%" && !has_exponent) plain += "e-2";
  const double size = whole_text_as_number(plain) / (beside == "%" && has_exponent ? 100 : 1);
  if (!std::isnan(size)) unit = beside;
  return minuses == 0 ? size : -size;
}

}  // namespace

Reading read_long_number(std::string_view cell, char mark) {
  double value = no_number;
  if (std::array<char, 32> copy; mark == ',' && cell.size() <= copy.size()) {
    std::ranges::replace_copy(cell, copy.begin(), ',', '.');
    value = whole_text_as_number({copy.data(), cell.size()});
  } else {
    value = whole_text_as_number(cell);
  }
  if (!std::isnan(value)) return {mark == ',' ? no_number : value, mark == '.' ? no_number : value};

  Reading reading;
  if (std::ranges::none_of(cell, is_digit)) return reading;
  reading.with_point = dressed_number(trimmed(cell), '.', reading.unit);
  reading.with_comma = dressed_number(trimmed(cell), ',', reading.unit);
  return reading;
}

bool is_missing_text(std::string_view cell) {
  return is_any_of(trimmed(cell),
                   {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"});
}

bool is_missing_number(std::string_view cell) {
  return is_missing_text(cell) ||
         is_any_of(trimmed(cell),
                   {"-", "--", "–", "—", "?", ".", "..", "na", "n.a.", "-nan", "NAN", "None",
                    "none", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"});
}

}  // namespace gradus::detail
