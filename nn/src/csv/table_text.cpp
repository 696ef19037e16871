// A table as text: a summary for people, and CSV for programs.
#include <algorithm>
#include <gradus/io/csv.hpp>

#include "csv/evidence.hpp"
#include "csv/phrases.hpp"
#include "csv/unicode.hpp"

namespace gradus {
namespace {

std::string contents_of(const Table& table, const Column& column) {
  if (!column.is_numeric()) {
    const detail::Obstacle obstacle = detail::obstacle_in(column);
    if (obstacle.share_of_numbers > 0.9) {
      return fmt::format("mostly numbers, but {} has {}", table.place(obstacle.row, column),
                         detail::excerpt(column.text(obstacle.row)));
    }
    const auto is_long = [](const std::string& level) { return level.size() > 20; };
    return fmt::format(
        "{}: {}", detail::counted(std::ssize(column.levels), "value"),
        detail::quoted_list(column.levels, std::ranges::any_of(column.levels, is_long) ? 1 : 3));
  }
  double low = detail::no_number, high = detail::no_number, sum = 0, count = 0;
  for (const double x : column.numbers) {
    if (std::isnan(x)) continue;
    low = std::fmin(low, x);
    high = std::fmax(high, x);
    sum += x;
    ++count;
  }
  if (count == 0) return "nothing";
  return fmt::format("{:.10g} to {:.10g}, mean {:.5g}{}", low, high, sum / count,
                     column.unit.empty() ? "" : ", typed with " + detail::excerpt(column.unit));
}

// The characters with which a spreadsheet starts a formula, also in their full-width forms.
bool looks_like_formula(std::string_view text) {
  const std::string start = detail::folded(text);
  const detail::Reading reading = detail::read_number(text);
  const bool is_plain_number = reading.is_number() && reading.unit.empty();
  return (start.find_first_of("=+-@") == 0 || text.find_first_of("\t\r") == 0) && !is_plain_number;
}

// Quotes also guard semicolons and tabs, at which a spreadsheet in another locale would split.
std::string as_csv_cell(std::string_view text) {
  std::string cell = looks_like_formula(text) ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  const bool needs_quotes =
      text.find_first_of(",;|\t\"\r\n") != std::string_view::npos || detail::trimmed(text) != text;
  return needs_quotes ? '"' + cell + '"' : cell;
}

}  // namespace

std::string to_string(const Table& table) {
  std::string text = fmt::format("{} of {}", detail::counted(table.rows(), "row"),
                                 detail::counted(std::ssize(table.columns()), "column"));
  for (const std::string& note : table.source().notes) text += "; " + note;
  std::size_t width = 6;
  for (const Column& column : table.columns())
    width = std::max(width, detail::excerpt(column.name).size());
  const auto add_line = [&](std::string_view name, const char* kind, const auto& missing,
                            std::string_view contents) {
    text += fmt::format("\n{:{}}  {:6}  {:>7}  {}", name, std::min<std::size_t>(width, 32), kind,
                        missing, contents);
  };
  add_line("column", "kind", "missing", "holds");
  for (const Column& column : table.columns()) {
    std::int64_t missing = 0;
    for (std::int64_t row = 0; row < table.rows(); ++row) missing += column.is_missing(row) ? 1 : 0;
    add_line(detail::excerpt(column.name), column.is_numeric() ? "number" : "text", missing,
             contents_of(table, column));
  }
  return text;
}

std::string to_csv(const Table& table) {
  const std::vector<Column>& columns = table.columns();
  std::string text;
  std::vector<std::vector<std::string>> levels(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    text += as_csv_cell(columns[i].name) + (i + 1 < columns.size() ? ',' : '\n');
    for (const std::string& level : columns[i].levels) levels[i].push_back(as_csv_cell(level));
  }
  for (std::int64_t row = 0; row < table.rows(); ++row) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const Column& column = columns[i];
      if (column.is_missing(row)) {
        if (columns.size() == 1) text += "NA";  // an empty line would be no row
      } else if (column.codes.empty() || column.codes[row] == Column::missing) {
        text += column.text(row);
      } else {
        text += levels[i][column.codes[row]];
      }
      text += i + 1 < columns.size() ? ',' : '\n';
    }
  }
  return text;
}

}  // namespace gradus
