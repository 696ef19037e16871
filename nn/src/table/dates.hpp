// Dates and times in the forms that have one meaning, as numbers.
#pragma once

#include <gradus/io/table.hpp>
#include <optional>
#include <string_view>
#include <vector>

namespace gradus::detail {

// The days from 1970-01-01 to "2024-01-31" or "31 Jan 2024 9:30 PM", by the clock that it shows.
std::optional<double> read_date(std::string_view cell);

// Whether every cell is such a date or is missing.
bool has_only_dates(const Column& column);

// Those days for each row, or NaN. It fails at a cell that is no date.
std::vector<double> days_in(const Table& table, const Column& column);

// How far `day` is through a cycle of `period` days, from 0 to 1.
double phase_of(double day, double period);

}  // namespace gradus::detail
