// Remembers the cells such as "1.10" and "None" among numbers, which may be names of categories.
#pragma once

#include <cstdint>
#include <gradus/io/table.hpp>
#include <utility>
#include <vector>

#include "csv/cells.hpp"
#include "csv/levels.hpp"

namespace gradus::detail {

// The other cells get no code, since their numbers give them back.
class KeptSpellings {
 public:
  // For the cell that was the last to join the numbers of `column`.
  void add(std::string_view cell, Column& column, bool has_numbers) {
    if (are_too_many_ || !may_be_name(cell, column.numbers.back(), has_numbers)) return;
    codes_.emplace_back(column.numbers.size() - 1, index_.code_of(cell, column.levels));
    if (column.levels.size() <= most_spellings) return;
    *this = {};
    column.levels.clear();
    are_too_many_ = true;
  }

  void move_to(Column& column) {
    if (codes_.empty()) return;
    column.codes.assign(column.numbers.size(), Column::missing);
    for (const auto& [row, code] : std::exchange(codes_, {})) column.codes[row] = code;
  }

 private:
  // NA may be Namibia until a number comes.
  static bool may_be_name(std::string_view cell, double value, bool has_numbers) {
    if (!std::isnan(value)) return loses_digits(cell, value);
    return !is_missing_text(cell) || (cell == "NA" && !has_numbers);
  }

  static constexpr std::size_t most_spellings = 256;  // a column with more has measurements

  std::vector<std::pair<std::uint32_t, std::int32_t>> codes_;  // each after its row
  LevelIndex index_;
  bool are_too_many_ = false;
};

}  // namespace gradus::detail
