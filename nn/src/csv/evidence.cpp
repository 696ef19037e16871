// Finds the cell that keeps a column from being numbers.
#include "csv/evidence.hpp"

#include <algorithm>
#include <gradus/extend.hpp>
#include <map>

#include "io/input_file.hpp"

namespace gradus::detail {

Obstacle obstacle_in(const Column& text) {
  std::vector<std::int64_t> counts(text.levels.size());
  for (const std::int32_t code : text.codes) {
    if (code != Column::missing) ++counts[code];
  }
  using Style = std::pair<char, std::string_view>;  // the decimal mark and the unit
  std::map<Style, std::int64_t> votes{{{'.', ""}, 0}};
  for (std::size_t code = 0; code < counts.size(); ++code) {
    const Reading reading = read_number(text.levels[code]);
    for (const char decimal : {'.', ','}) {
      if (!std::isnan(reading.with(decimal))) votes[{decimal, reading.unit}] += counts[code];
    }
  }
  const auto& [style, numbers] =
      *std::ranges::max_element(votes, {}, [](const auto& entry) { return entry.second; });

  Obstacle obstacle;
  std::int64_t others = 0;
  std::vector<bool> is_odd(counts.size());
  for (std::size_t code = 0; code < counts.size(); ++code) {
    if (is_missing_number(text.levels[code])) continue;
    const Reading reading = read_number(text.levels[code]);
    is_odd[code] = std::isnan(reading.with(style.first)) || reading.unit != style.second;
    is_odd[code] ? others += counts[code] : ++obstacle.distinct_numbers;
  }
  const auto odd = std::ranges::find_if(
      text.codes, [&](std::int32_t code) { return code != Column::missing && is_odd[code]; });
  if (odd != text.codes.end()) obstacle.row = odd - text.codes.begin();
  obstacle.share_of_numbers = static_cast<double>(numbers) /
                              static_cast<double>(std::max<std::int64_t>(numbers + others, 1));
  return obstacle;
}

void require_numeric(const Table& table, const Column& column, std::string_view advice) {
  if (column.is_numeric()) return;
  const std::int64_t row = obstacle_in(column).row;
  const std::string cell = column.text(row);
  extend::fail(
      "{}: {} {}{}", table.place(row, column), excerpt(cell),
      is_words(cell) ? "is not a number" : "is not written like the column's other numbers",
      advice);
}

}  // namespace gradus::detail
