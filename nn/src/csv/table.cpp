// Columns by name, and as tensors.
#include <algorithm>
#include <gradus/bytes.hpp>
#include <gradus/create.hpp>
#include <gradus/extend.hpp>
#include <gradus/io/table.hpp>

#include "checks.hpp"
#include "csv/evidence.hpp"
#include "csv/levels.hpp"
#include "csv/phrases.hpp"
#include "csv/unicode.hpp"

namespace gradus {
namespace {

void check_column(const Column& column, std::int64_t rows) {
  const std::string name = detail::excerpt(column.name);
  for (const std::int64_t size : std::initializer_list<std::int64_t>{
           column.size(), std::ssize(column.codes), std::ssize(column.decimals)}) {
    if (size == rows || (size == 0 && column.size() == rows)) continue;
    extend::fail("the first column has {} rows, but {} has {}", rows, name, size);
  }
  for (const std::int32_t code : column.codes) {
    if (code >= Column::missing && code < std::ssize(column.levels)) continue;
    extend::fail("{} has the code {}, but {} levels", name, code, column.levels.size());
  }
  if (!detail::is_text(column.name) || !std::ranges::all_of(column.levels, detail::is_text)) {
    extend::fail("the name or a cell of {} is not UTF-8 text", name);
  }
}

// A few rows at a time, so that what is written stays in the cache.
template <class T>
void lay_side_by_side(const std::vector<const Column*>& columns, std::int64_t rows, T* values) {
  constexpr std::int64_t block = 64;
  const std::int64_t width = std::ssize(columns);
  for (std::int64_t start = 0; start < rows; start += block) {
    for (std::int64_t i = 0; i < width; ++i) {
      for (std::int64_t row = start; row < std::min(start + block, rows); ++row) {
        values[row * width + i] = static_cast<T>(columns[i]->numbers[row]);
      }
    }
  }
}

}  // namespace

Column Column::of_numbers(std::string name, std::vector<double> numbers) {
  return {.name = std::move(name), .numbers = std::move(numbers)};
}

Column Column::of_text(std::string name, const std::vector<std::string>& cells) {
  Column column{.name = std::move(name)};
  detail::LevelIndex index;
  for (const std::string& cell : cells) {
    column.codes.push_back(cell.empty() ? missing : index.code_of(cell, column.levels));
  }
  return column;
}

std::int64_t Column::size() const { return is_numeric() ? std::ssize(numbers) : std::ssize(codes); }

bool Column::is_missing(std::int64_t row) const {
  if (row < 0 || row >= size())
    extend::fail("{} has no row {}, but {} rows", detail::excerpt(name), row, size());
  return is_numeric() ? std::isnan(numbers[row]) : codes[row] == missing;
}

bool Column::is_spelled(std::int64_t row) const {
  return !is_missing(row) &&
         ((!codes.empty() && codes[row] != missing) || (!decimals.empty() && decimals[row] > 0));
}

std::string Column::text(std::int64_t row) const {
  if (is_missing(row)) return "";
  if (!is_spelled(row)) return fmt::to_string(numbers[row]);
  if (!codes.empty() && codes[row] != missing) return levels[codes[row]];
  return fmt::format("{:.{}f}", numbers[row], int{decimals[row]});
}

Table::Table(std::vector<Column> columns, TableSource source, Location where)
    : columns_(std::move(columns)), source_(std::move(source)) {
  const extend::Call call("Table", where);
  for (std::size_t i = 0; const Column& column : columns_) {
    check_column(column, rows());
    if (!by_name_.emplace(column.name, i).second) {
      extend::fail("two columns are named {}", detail::excerpt(column.name));
    }
    by_loose_name_.emplace(detail::loose_name(column.name), i++);
  }
}

std::vector<std::string> Table::names() const {
  std::vector<std::string> all;
  for (const Column& column : columns_) all.push_back(column.name);
  return all;
}

const Column* Table::find(std::string_view name) const {
  if (const auto exact = by_name_.find(name); exact != by_name_.end())
    return &columns_[exact->second];
  const auto [first, last] = by_loose_name_.equal_range(detail::loose_name(name));
  return first != last && std::next(first) == last ? &columns_[first->second] : nullptr;
}

const Column& Table::column(std::string_view name, Location where) const {
  const extend::Call call("column", where);
  if (const Column* found = find(name)) return *found;
  extend::fail("{} has no column {}. It has {}", detail::title_of(*this), detail::excerpt(name),
               detail::quoted_list(names(), 30));
}

Tensor Table::to_tensor(const std::vector<std::string>& names, DType dtype, Location where) const {
  const extend::Call call("to_tensor", where);
  detail::require_floating("the dtype", dtype);
  std::vector<const Column*> chosen;
  for (const std::string& name : names) {
    detail::require_numeric(*this, *chosen.emplace_back(&column(name)));
  }
  return extend::from_bytes({rows(), std::ssize(chosen)}, dtype, [&](std::span<std::byte> bytes) {
    if (dtype == f32) lay_side_by_side(chosen, rows(), reinterpret_cast<float*>(bytes.data()));
    if (dtype == f64) lay_side_by_side(chosen, rows(), reinterpret_cast<double*>(bytes.data()));
  });
}

Tensor Table::to_tensor(Location where) const { return to_tensor(names(), default_dtype(), where); }

Tensor Table::to_labels(std::string_view name, Location where) const {
  const extend::Call call("to_labels", where);
  const Column& from = column(name);
  std::vector<std::int64_t> labels(rows());
  for (std::int64_t row = 0; row < rows(); ++row) {
    if (from.is_missing(row)) extend::fail("{}: the label is missing", place(row, from));
    const double value = from.is_numeric() ? from.numbers[row] : from.codes[row];
    if (value != std::rint(value) || std::abs(value) >= 0x1p53) {
      extend::fail("{}: {} is not a whole number below 2^53", place(row, from), value);
    }
    labels[row] = static_cast<std::int64_t>(value);
  }
  return from_span(labels, {rows()});
}

std::string Table::place(std::int64_t row, const Column& column) const {
  const std::string name = detail::excerpt(column.name);
  const auto after = source_.lines.upper_bound(row);
  if (after == source_.lines.begin()) return fmt::format("row {}, column {}", row, name);
  const auto [known_row, line] = *std::prev(after);
  return fmt::format("{}, line {}, column {}", detail::title_of(*this), line + row - known_row,
                     name);
}

}  // namespace gradus
