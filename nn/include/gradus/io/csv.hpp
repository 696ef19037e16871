// Tables as text, the way that people and spreadsheets save them.
#pragma once

#include <filesystem>
#include <gradus/io/table.hpp>
#include <optional>
#include <string>
#include <vector>

namespace gradus {

/// Options of `read_csv`. What is left out is worked out from the file.
struct CsvOptions {
  std::optional<char> separator{};
  std::optional<char> decimal{};         ///< '.' or ','. The other may then group thousands.
  std::optional<bool> header{};          ///< Without one, the names are "column 1" and so on.
  std::vector<std::string> keep_text{};  ///< Columns whose numbers keep their spelling, as "1.50".
};

/// The table in a UTF-8 file whose cells are separated by commas, semicolons, tabs or bars. A
/// column is numeric if every cell is a number or missing. The locale plays no part. Where a file
/// can be read in two ways, the error names the line, the column and the option that settles it.
Table read_csv(const std::filesystem::path& path, const CsvOptions& options = {},
               Location where = Location::current());

/// `table` with a header, commas and decimal points. Text that a spreadsheet would run as a formula
/// gets an apostrophe before it.
std::string to_csv(const Table& table);

}  // namespace gradus
