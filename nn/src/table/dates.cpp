// Reads the fields of a date, and lets std::chrono count the days.
#include "table/dates.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <gradus/extend.hpp>

#include "csv/cells.hpp"
#include "csv/unicode.hpp"
#include "io/input_file.hpp"

namespace gradus::detail {
namespace {

// Removes one of `marks` and two digits from `text`, and returns their number if it is below `end`.
std::optional<int> take_field(std::string_view& text, std::string_view marks, int end) {
  if (text.size() < 3 || text.find_first_of(marks) != 0 || !is_digit(text[1]) || !is_digit(text[2]))
    return std::nullopt;
  const int value = 10 * (text[1] - '0') + (text[2] - '0');
  if (value >= end) return std::nullopt;
  text.remove_prefix(3);
  return value;
}

// The share of a day. A fraction of a second is dropped, and so is a zone such as Z or +01:00.
std::optional<double> read_time(std::string_view text) {
  if (text.empty()) return 0;
  const auto hours = take_field(text, "T ", 24), minutes = take_field(text, ":", 60);
  const int seconds = take_field(text, ":", 61).value_or(0);
  if (text.starts_with('.'))
    text.remove_prefix(std::min(text.find_first_not_of("0123456789", 1), text.size()));
  const bool has_offset = take_field(text, "+-", 24).has_value();
  const bool ends = text.empty() || text == "Z" || text == " UTC" ||
                    (has_offset && text.find_first_not_of(":0123456789") == std::string_view::npos);
  if (!hours || !minutes || !ends) return std::nullopt;
  return (3600 * *hours + 60 * *minutes + seconds) / 86400.0;
}

}  // namespace

std::optional<double> read_date(std::string_view text) {
  text = trimmed(text);
  unsigned year = 0;
  if (std::from_chars(text.begin(), text.end(), year).ptr - text.begin() != 4) return std::nullopt;
  text.remove_prefix(4);
  const int month = take_field(text, "-", 13).value_or(0),
            day = take_field(text, "-", 32).value_or(0);
  const auto date = std::chrono::year(static_cast<int>(year)) / month / day;
  const std::optional<double> time = read_time(text);
  if (!date.ok() || !time) return std::nullopt;
  return static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()) + *time;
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
