// A CSV file as rows of cells, one row in memory at a time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <istream>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct csv_parser;  // NOLINT(readability-identifier-naming): libcsv names it

namespace gradus::detail {

inline constexpr std::size_t max_csv_columns = 100'000;
inline constexpr std::size_t max_csv_row_bytes = 16 << 20;

// Fails in a build that has no libcsv or no utf8proc.
[[noreturn]] void lack_csv();

// Text that can be read more than once. That of a pipe is held in memory.
class CsvFile {
 public:
  explicit CsvFile(const std::filesystem::path& path);

  // Goes back to the start, which is after any byte-order mark.
  void rewind();

  // Replaces `piece` with the next bytes. At the end there are none.
  void read(std::string& piece);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::int64_t size() const { return size_; }

  // Fails in the current Call, naming the file, and the line unless that is 0.
  [[noreturn]] void reject(std::int64_t line, std::string_view reason) const;

 private:
  std::string name_;
  std::unique_ptr<std::istream> stream_;
  std::int64_t start_ = 0, size_ = 0;
};

// The cells of one row, unquoted.
struct CsvRow {
  struct Cell {
    std::uint32_t start, end;  // in `text`
  };

  [[nodiscard]] std::size_t size() const { return cells.size(); }

  // A cell beyond the last is empty.
  std::string_view operator[](std::size_t i) const {
    if (i >= size()) return {};
    return {text + cells[i].start, text + cells[i].end};
  }

  // A copy that outlives the reading of the next row.
  [[nodiscard]] CsvRow kept() const {
    const auto copy = std::make_shared<const std::string>(text, cells.back().end);
    return {copy->data(), cells, line, blanks_before, copy};
  }

  const char* text = nullptr;
  std::vector<Cell> cells{};
  std::int64_t line = 0;           // on which it starts
  std::int64_t blanks_before = 0;  // the blank rows just above it
  std::shared_ptr<const std::string> owner{};
};

class CsvRows {
 public:
  CsvRows(CsvFile& file, char separator);

  // The next row that has anything in it, or null. It is good until the next call.
  const CsvRow* next();

  [[nodiscard]] std::int64_t bytes_read() const { return bytes_read_; }

  // Once there is no next row: how many blank ones came last, up to the last with quotes, as in "".
  [[nodiscard]] std::int64_t quoted_blanks_at_end() const { return quoted_blanks_; }

 private:
  bool read_row();
  std::string_view next_segment();
  void split(std::string_view line);
  void feed(std::string_view segment);

  CsvFile& file_;
  char separator_;
  std::shared_ptr<csv_parser> parser_;
  std::string piece_;
  std::size_t used_ = 0;  // of the piece
  std::int64_t line_ = 1, bytes_read_ = 0, quoted_blanks_ = 0;
  char last_byte_ = 0;

  CsvRow row_;
  std::string unquoted_;             // the cells from libcsv, end to end
  std::vector<std::uint32_t> ends_;  // room for `split`
  std::size_t row_bytes_ = 0;
  bool row_has_ended_ = false, row_has_quotes_ = false;
};

}  // namespace gradus::detail
