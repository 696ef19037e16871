// Where the table lies in its file, worked out from the first rows.
#pragma once

#include <gradus/io/csv.hpp>

#include "csv/rows.hpp"

namespace gradus::detail {

struct CsvLayout {
  char separator = ',';
  std::vector<std::string> names{};  // none is empty, and no two are the same
  std::size_t least_cells = 0;       // a row may leave out the nameless columns at its end
  std::int64_t first_line = 0;       // of the data
  bool has_blank_cells = false;      // a blank line is a row whose only cell is missing
  std::vector<std::string> notes{};
};

CsvLayout find_layout(CsvFile& file, const CsvOptions& options);

// A row such as "# from the second survey", or the ``` that a table was pasted between.
bool is_remark(const CsvRow& row);

// Fails unless the cell is UTF-8.
void require_text(const CsvFile& file, const CsvRow& row, std::size_t column);

}  // namespace gradus::detail
