// Reads the fields of a date, and lets std::chrono count the days.
#include "table/dates.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <gradus/extend.hpp>

#include "csv/cells.hpp"
#include "csv/unicode.hpp"
#include "io/input_file.hpp"

namespace gradus::detail {
namespace {

// Each of these removes what it finds from the start of `text`, or else leaves that as it is.
bool take_word(std::string_view& text, std::string_view word) {
  if (!text.starts_with(word)) return false;
  text.remove_prefix(word.size());
  return true;
}

std::optional<int> take_number(std::string_view& text, int fewest_digits, int most_digits) {
  const auto digits = std::ranges::find_if_not(text, is_digit) - text.begin();
  if (digits < fewest_digits || digits > most_digits) return std::nullopt;
  int value = 0;
  std::from_chars(text.begin(), text.end(), value);
  text.remove_prefix(digits);
  return value;
}

// An English name, of at least three letters.
std::optional<int> take_month(std::string_view& text) {
  static constexpr std::array<std::string_view, 12> names{
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  const std::string_view word =
      text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
  for (int month = 1; word.size() >= 3 && month <= 12; ++month) {
    if (!names[month - 1].starts_with(word)) continue;
    text.remove_prefix(word.size());
    take_word(text, ".");
    return month;
  }
  return std::nullopt;
}

// In a `form`, Y is a year, M the number of a month, N its name, and D a day.
std::optional<std::chrono::sys_days> take_day(std::string_view& text, std::string_view form) {
  std::string_view rest = text;
  std::optional<int> year, month, day;
  for (const char& part : form) {
    if (part == 'Y') {
      year = take_number(rest, 4, 4);
    } else if (part == 'M' || part == 'N') {
      month = part == 'M' ? take_number(rest, 1, 2) : take_month(rest);
    } else if (part == 'D') {
      day = take_number(rest, 1, 2);
    } else if (!take_word(rest, {&part, 1})) {
      return std::nullopt;
    }
  }
  if (!year || !month || !day) return std::nullopt;
  const auto date = std::chrono::year(*year) / *month / *day;
  if (!date.ok()) return std::nullopt;
  text = rest;
  return date;
}

// Nothing, Z, UTC, or an offset such as +01:00.
bool is_zone(std::string_view text) {
  if (text.empty() || text == "z" || text == "utc" || text == "gmt") return true;
  if (!take_word(text, "+") && !take_word(text, "-")) return false;
  if (!take_number(text, 4, 4) && take_number(text, 2, 2).value_or(24) >= 24) return false;
  return text.empty() || (take_word(text, ":") && take_number(text, 2, 2) && text.empty());
}

// The share of a day. A fraction of a second is dropped, and so is the zone.
std::optional<double> read_time(std::string_view text) {
  if (text.empty()) return 0;
  if (!take_word(text, "t") && !take_word(text, " ") && !take_word(text, ", ")) return std::nullopt;
  const auto take_sixtieths = [&] { return take_number(text, 2, 2).value_or(99); };
  int hours = take_number(text, 1, 2).value_or(99);
  const int minutes = take_word(text, ":") ? take_sixtieths() : 99;
  const int seconds = take_word(text, ":") ? take_sixtieths() : 0;
  if (take_word(text, ".") || take_word(text, ","))
    text.remove_prefix(std::ranges::find_if_not(text, is_digit) - text.begin());
  take_word(text, " ");
  if (const bool is_late = take_word(text, "pm"); is_late || take_word(text, "am")) {
    if (hours < 1 || hours > 12) return std::nullopt;
    hours = hours % 12 + (is_late ? 12 : 0);
  }
  if (hours > 23 || minutes > 59 || seconds > 60 || !is_zone(trimmed(text))) return std::nullopt;
  return (3600 * hours + 60 * minutes + seconds) / 86400.0;
}

}  // namespace

std::optional<double> read_date(std::string_view cell) {
  const std::string plain = folded(cell);
  std::string_view text = plain;
  // There is no form for 01/02/2024, which is January to some and February to others.
  for (const char* form :
       {"Y-M-D", "Y/M/D", "Y.M.D", "D.M.Y", "D N Y", "D-N-Y", "N D, Y", "N D Y"}) {
    const auto day = take_day(text, form);
    if (!day) continue;
    const std::optional<double> time = read_time(text);
    if (!time) break;
    return static_cast<double>(day->time_since_epoch().count()) + *time;
  }
  return std::nullopt;
}

bool has_only_dates(const Column& column) {
  return !column.is_numeric() && std::ranges::all_of(column.levels, [](const std::string& level) {
    return read_date(level) || is_missing_number(level);
  });
}

std::vector<double> days_in(const Table& table, const Column& column) {
  std::vector<double> days;
  for (std::int64_t row = 0; row < column.size(); ++row) {
    const std::string cell = column.text(row);
    const std::optional<double> day = read_date(cell);
    if (!day && !is_missing_number(cell)) {
      extend::fail("{}: {} is not a date such as 2024-01-31", table.place(row, column),
                   excerpt(cell));
    }
    days.push_back(day.value_or(no_number));
  }
  return days;
}

double phase_of(double day, double period) { return day / period - std::floor(day / period); }

}  // namespace gradus::detail
