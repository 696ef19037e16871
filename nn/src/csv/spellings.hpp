// Remembers the cells such as "1.10" and "None" among numbers, which may be names of categories.
#pragma once

#include <algorithm>
#include <cstdint>
#include <gradus/io/table.hpp>
#include <utility>
#include <vector>

#include "csv/cells.hpp"
#include "csv/levels.hpp"

namespace gradus::detail {

// The other cells get nothing, since their numbers give them back.
class KeptSpellings {
 public:
  // For the cell that was the last to join the numbers of `column`.
  void add(std::string_view cell, Column& column, bool has_numbers) {
    if (!may_be_name(cell, column.numbers.back(), has_numbers)) return;
    const std::size_t row = column.numbers.size() - 1;
    if (is_only_padded(cell)) {
      if (row >= column.decimals.size()) column.decimals.resize(column.numbers.capacity());
      column.decimals[row] = cell.size() - 1 - cell.find('.');
    } else {
      codes_.emplace_back(row, index_.code_of(cell, column.levels));
    }
  }

  void move_to(Column& column) {
    if (!column.decimals.empty()) column.decimals.resize(column.numbers.size());
    if (codes_.empty()) return;
    column.codes.assign(column.numbers.size(), Column::missing);
    for (const auto& [row, code] : std::exchange(codes_, {})) column.codes[row] = code;
  }

 private:
  // Whether the number, printed with as many decimals, is the cell again. A tenth of all
  // measurements are such, and too many to keep as text.
  static bool is_only_padded(std::string_view cell) {
    constexpr std::size_t exact_digits = 15;
    return cell.size() <= exact_digits + 1 && cell.back() == '0' && is_digit(cell[0]) &&
           (cell[0] != '0' || cell[1] == '.') && std::ranges::count(cell, '.') == 1;
  }

  // NA may be Namibia until a number comes.
  static bool may_be_name(std::string_view cell, double value, bool has_numbers) {
    if (!std::isnan(value)) return loses_digits(cell, value);
    return !is_missing_text(cell) || (cell == "NA" && !has_numbers);
  }

  std::vector<std::pair<std::uint32_t, std::int32_t>> codes_;  // each after its row
  LevelIndex index_;
};

}  // namespace gradus::detail
