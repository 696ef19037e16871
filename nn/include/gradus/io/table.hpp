// A table of named columns, and tensors from it.
#pragma once

#include <cstdint>
#include <gradus/print.hpp>
#include <gradus/tensor.hpp>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace gradus {

/// A name and its cells: numbers, text, or both for numbers whose spelling was kept.
struct Column {
  /// The code of a missing cell.
  static constexpr std::int32_t missing = -1;

  /// A column of numbers, in which NaN is a missing cell.
  static Column of_numbers(std::string name, std::vector<double> numbers);

  /// A column of UTF-8 text, in which "" is a missing cell.
  static Column of_text(std::string name, const std::vector<std::string>& cells);

  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] bool is_numeric() const { return !numbers.empty() || codes.empty(); }
  [[nodiscard]] bool is_missing(std::int64_t row) const;

  /// Whether a cell has a spelling of its own: text, or a number such as "007" or "1.10".
  [[nodiscard]] bool is_spelled(std::int64_t row) const;

  /// The spelling of a cell, or else its number in the fewest digits. A missing cell gives "".
  [[nodiscard]] std::string text(std::int64_t row) const;

  std::string name;
  std::vector<double> numbers{};      ///< One for each row, or none.
  std::vector<std::int32_t> codes{};  ///< One place in `levels` for each row, or none.
  std::vector<std::string> levels{};  ///< Each different text, in the order in which they came.
  std::string unit{};                 ///< What stood beside every number, such as "kg" or "$".

  /// One for each row, or none: the digits after the point of a number that was typed with a zero
  /// at its end, as "1.10" has 2. Any other cell has 0.
  std::vector<std::uint8_t> decimals{};
};

/// Where a table came from, for messages.
struct TableSource {
  std::string file{};
  std::map<std::int64_t, std::int64_t> lines{};  ///< By row. Any other row is on the next line.
  std::vector<std::string> notes{};              ///< What was passed over or renamed, and why.
};

/// Columns of one length.
class Table {
 public:
  explicit Table(std::vector<Column> columns, TableSource source = {},
                 Location where = Location::current());

  [[nodiscard]] std::int64_t rows() const { return columns_.empty() ? 0 : columns_[0].size(); }
  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] const TableSource& source() const { return source_; }

  /// The column of that name, or else the only one whose name differs from it just in letter case,
  /// spaces and punctuation. `find` gives null if there is none, and `column` an error.
  [[nodiscard]] const Column* find(std::string_view name) const;
  [[nodiscard]] const Column& column(std::string_view name,
                                     Location where = Location::current()) const;

  /// The columns named, or all, as [rows, columns] in f32 or f64, with NaN for a missing cell. A
  /// column of text is an error, which names the first cell that is no number.
  [[nodiscard]] Tensor to_tensor(const std::vector<std::string>& names,
                                 DType dtype = default_dtype(),
                                 Location where = Location::current()) const;
  [[nodiscard]] Tensor to_tensor(Location where = Location::current()) const;

  /// A column as i64 [rows], for `cross_entropy` or an `Embedding`: its whole numbers, or the
  /// `codes` of its text. A missing cell is an error.
  [[nodiscard]] Tensor to_labels(std::string_view name, Location where = Location::current()) const;

  /// Where a cell is, such as `"birds.csv", line 7, column "mass"`.
  [[nodiscard]] std::string place(std::int64_t row, const Column& column) const;

 private:
  std::vector<Column> columns_;
  TableSource source_;
  std::map<std::string, std::size_t, std::less<>> by_name_;
  std::multimap<std::string, std::size_t> by_loose_name_;
};

/// The size, and a line for each column: its kind, its missing cells, and its range or its values.
std::string to_string(const Table& table);

template <>
inline constexpr bool detail::prints_as_text<Table> = true;

}  // namespace gradus
