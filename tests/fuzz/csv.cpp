// Any bytes as a CSV file: what is read can be described, written, and read back.
#include <gradus/io.hpp>

#include "fuzz.hpp"

namespace gradus::test {

void fuzz(std::string_view input) {
  const Table table = read_csv(as_file(input));
  insist(table.rows() <= std::ssize(input), "each row takes a byte");
  insist(!to_string(table).empty(), "it has a summary");

  std::vector<Column> numeric{Column::of_numbers("row", std::vector(table.rows(), 0.5))};
  for (const Column& column : table.columns()) {
    insist(table.find(column.name) == &column, "a column is found by its name");
    if (column.is_numeric())
      numeric.push_back(Column::of_numbers(fmt::format("n{}", numeric.size()), column.numbers));
  }
  insist(!to_csv(table).empty(), "it can be written");
  const std::string written = to_csv(Table(numeric));
  try {
    insist(to_csv(read_csv(as_file(written))) == written, "numbers come back with the same bits");
  } catch (const Error& error) {
    insist(false, error.what());
  }
}

}  // namespace gradus::test
