// libcsv cuts the text into cells. It gets one line at a time, so that each row knows its own, and
// is spared the lines that have no quote.
#include "csv/rows.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <gradus/extend.hpp>
#include <sstream>

#include "csv/unicode.hpp"

#ifdef GRADUS_HAS_CSV
#include <csv.h>
#endif

namespace gradus::detail {

void lack_csv() {
  extend::fail(
      "tables need libcsv and utf8proc: install them (libcsv-dev and libutf8proc-dev on Debian) "
      "and rebuild Gradus");
}

CsvFile::CsvFile(const std::filesystem::path& path)
    : name_(path.string()), stream_(std::make_unique<std::ifstream>(path, std::ios::binary)) {
  if (!*stream_) reject(0, "cannot be opened: " + std::generic_category().message(errno));
  std::string piece;
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) {
    if (std::filesystem::is_directory(path, ignored))
      reject(0, "cannot be read: " + std::generic_category().message(EISDIR));
    constexpr std::size_t most_held = 1 << 30;
    std::string all;
    for (read(piece); !piece.empty(); read(piece)) {
      if (all.size() >= most_held) reject(0, "is a pipe of more than 1 GiB: save it as a file");
      all += piece;
    }
    stream_ = std::make_unique<std::istringstream>(std::move(all));
  }
  size_ = stream_->seekg(0, std::ios::end).tellg();
  rewind();
  read(piece);
  if (piece.starts_with("\xEF\xBB\xBF")) start_ = 3;
  if (piece.starts_with("PK\3\4") || piece.starts_with("\xD0\xCF\x11\xE0")) {
    reject(0, "is a workbook or a zip archive, not text. Save the table as \"CSV UTF-8\"");
  }
  if (piece.starts_with("\x1F\x8B")) reject(0, "is gzipped: unpack it with gunzip");
}

void CsvFile::rewind() {
  stream_->clear();
  stream_->seekg(start_);
}

void CsvFile::read(std::string& piece) {
  piece.resize(1 << 16);
  piece.resize(stream_->read(piece.data(), std::ssize(piece)).gcount());
  if (stream_->bad()) reject(0, "cannot be read: " + std::generic_category().message(errno));
}

void CsvFile::reject(std::int64_t line, std::string_view reason) const {
  if (line == 0) extend::fail("\"{}\" {}", name_, reason);
  extend::fail("\"{}\", line {}, {}", name_, line, reason);
}

const CsvRow* CsvRows::next() {
  for (quoted_blanks_ = row_.blanks_before = 0; read_row(); ++row_.blanks_before) {
    if (row_.size() > max_csv_columns) {
      file_.reject(row_.line, fmt::format("has more than {} cells", max_csv_columns));
    }
    for (std::size_t i = 0; i < row_.size(); ++i) {
      if (!trimmed(row_[i]).empty()) return &row_;
    }
    if (row_has_quotes_) quoted_blanks_ = row_.blanks_before + 1;
  }
  return nullptr;
}

// The bytes up to the next line end or NUL and including it, as far as the piece goes.
std::string_view CsvRows::next_segment() {
  if (used_ == piece_.size()) {
    file_.read(piece_);
    used_ = 0;
  }
  const std::size_t length = std::strcspn(piece_.c_str() + used_, "\r\n") + 1;
  const std::string_view segment = std::string_view(piece_).substr(used_, length);
  used_ += segment.size();
  bytes_read_ += std::ssize(segment);
  return segment;
}

// The first loop has no branch, since no processor can predict the length of a cell.
void CsvRows::split(std::string_view line) {
  if (ends_.size() <= line.size()) ends_.resize(line.size() + 1);
  std::uint32_t* const ends = ends_.data();
  std::size_t count = 0;
  for (std::uint32_t i = 0; i < line.size(); ++i) {
    ends[count] = i;
    count += line[i] == separator_ ? 1 : 0;
  }
  ends[count++] = line.size();
  row_.text = line.data();
  row_.cells.resize(count);
  for (std::size_t i = 0; i < count; ++i) {
    const char* const first = line.data() + (i == 0 ? 0 : ends[i - 1] + 1);
    const std::string_view cell = trimmed({first, line.data() + ends[i]});
    const auto start = static_cast<std::uint32_t>(cell.data() - line.data());
    row_.cells[i] = {start, start + static_cast<std::uint32_t>(cell.size())};
  }
}

#ifdef GRADUS_HAS_CSV

CsvRows::CsvRows(CsvFile& file, char separator)
    : file_(file), separator_(separator), parser_(new csv_parser{}, [](csv_parser* parser) {
        csv_free(parser);
        delete parser;
      }) {
  file.rewind();
  csv_init(parser_.get(), 0);
  csv_set_delim(parser_.get(), separator);
  csv_set_blk_size(parser_.get(), 1 << 16);
}

bool CsvRows::read_row() {
  row_.line = line_;
  row_bytes_ = 0;
  row_has_ended_ = row_has_quotes_ = false;
  // A stray quote, as in 5" nails, is text. But one that opens a cell would swallow the lines after
  // it, so once a row runs past its line it must keep to the rules.
  csv_set_opts(parser_.get(), CSV_REPALL_NL);
  while (!row_has_ended_) {
    std::string_view segment = next_segment();
    if (segment.empty()) {
      if (row_bytes_ == 0) return false;
      feed("\n");
      if (row_has_ended_) break;
      file_.reject(row_.line, fmt::format("column {}: the file ends inside these quotes. Is it cut "
                                          "off?",
                                          row_.size() + 1));
    }
    const char byte_before = std::exchange(last_byte_, segment.back());
    if (segment == "\n" && byte_before == '\r') {
      if (row_bytes_ == 0) continue;
    } else if (last_byte_ == '\r' || last_byte_ == '\n') {
      ++line_;
    }
    row_has_quotes_ |= segment.find('"') != std::string_view::npos;
    if (row_bytes_ == 0 && line_ > row_.line && !row_has_quotes_) {
      split(segment.substr(0, segment.size() - 1));
      break;
    }
    feed(segment);
    if (!row_has_ended_ && line_ > row_.line)
      csv_set_opts(parser_.get(), CSV_REPALL_NL | CSV_STRICT);
  }
  return true;
}

void CsvRows::feed(std::string_view segment) {
  if (row_bytes_ == 0) row_.cells.clear();
  row_bytes_ += segment.size();
  if (row_bytes_ > max_csv_row_bytes) {
    file_.reject(row_.line, fmt::format("starts a row of more than {} MiB. Is a quote left open?",
                                        max_csv_row_bytes >> 20U));
  }
  // Room is made here, since no exception may pass through the C library.
  if (unquoted_.size() < row_bytes_) unquoted_.resize(2 * row_bytes_);
  row_.text = unquoted_.data();
  row_.cells.reserve(std::min(unquoted_.size(), max_csv_columns + 1));
  const auto on_cell = [](void* cell, std::size_t length, void* reader) {
    CsvRows& self = *static_cast<CsvRows*>(reader);
    std::vector<CsvRow::Cell>& cells = self.row_.cells;
    if (cells.size() > max_csv_columns) return;
    const auto* text = static_cast<const char*>(cell);
    while (length > 0 && text[length - 1] == '\0') --length;  // fixed-width exports pad with these
    const std::uint32_t start = cells.empty() ? 0 : cells.back().end;
    std::memcpy(self.unquoted_.data() + start, text, length);
    cells.push_back({start, start + static_cast<std::uint32_t>(length)});
  };
  const auto on_row = [](int /*byte*/, void* self) {
    static_cast<CsvRows*>(self)->row_has_ended_ = true;
  };
  if (csv_parse(parser_.get(), segment.data(), segment.size(), on_cell, on_row, this) <
      segment.size()) {
    if (csv_error(parser_.get()) != CSV_EPARSE) throw std::bad_alloc();
    file_.reject(row_.line, fmt::format("column {}: a quote is not closed, or one inside the cell "
                                        "is not doubled",
                                        row_.size() + 1));
  }
}

#else

CsvRows::CsvRows(CsvFile& file, char separator) : file_(file), separator_(separator) { lack_csv(); }
bool CsvRows::read_row() { return false; }

#endif

}  // namespace gradus::detail
