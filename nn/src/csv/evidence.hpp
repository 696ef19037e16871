// What the cells of a column reveal about how to read it.
#pragma once

#include <cstdint>
#include <gradus/io/table.hpp>
#include <optional>
#include <string>

#include "csv/cells.hpp"

namespace gradus::detail {

// Gathers whether the cells are numbers in one notation and with one unit.
struct Evidence {
  // Returns false for a cell that shows the column to be text.
  bool add(std::string_view cell, const Reading& reading, std::int64_t line) {
    if (!reading.is_number()) return is_missing_number(cell);
    if (numbers++ == 0) unit = reading.unit;
    needs_point |= std::isnan(reading.with_comma);
    needs_comma |= std::isnan(reading.with_point);
    if (doubt_line == 0 && reading.with_point != reading.with_comma) {
      doubt_line = line;
      doubt = cell;
    }
    const bool has_leading_zero = cell.size() > 1 && cell[0] == '0' && cell[1] >= '0';
    if (has_leading_zero || std::abs(reading.with_point) >= 0x1p53) {
      has_codes |= cell.find_first_not_of("0123456789") == std::string_view::npos;
    }
    sum_with_point += reading.with_point;
    sum_with_comma += reading.with_comma;
    return !(needs_point && needs_comma) &&
           (reading.unit.empty() ? unit.empty() : reading.unit == unit);
  }

  bool needs_point = false, needs_comma = false;
  bool has_codes = false;  // digits that a double would not give back, such as "08123"
  std::int64_t numbers = 0;
  double sum_with_point = 0, sum_with_comma = 0;
  std::int64_t doubt_line = 0;  // of the first cell whose value depends on the notation
  std::string doubt;
  std::string unit;
};

// What keeps a column of text from being numbers.
struct Obstacle {
  std::int64_t row = 0;         // of the first cell that is not a number like most of the others
  double share_of_numbers = 0;  // among the cells that are not missing
  std::int64_t distinct_numbers = 0;
};

Obstacle obstacle_in(const Column& text);

// Fails unless `column` is numeric, and names the cell that is in the way.
void require_numeric(const Table& table, const Column& column, std::string_view advice = "");

}  // namespace gradus::detail
