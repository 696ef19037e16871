// Finds the separator, then the first row of data, and then the header among the rows above it.
#include "csv/layout.hpp"

#include <algorithm>
#include <gradus/extend.hpp>
#include <map>
#include <optional>
#include <set>
#include <span>

#include "csv/cells.hpp"
#include "csv/unicode.hpp"
#include "io/input_file.hpp"

namespace gradus::detail {
namespace {

// The first rows of a file, as one separator cuts them.
struct Sample {
  Sample(CsvFile& file, char its_separator) : separator(its_separator) {
    constexpr std::size_t most_rows = 200, least_rows = 8;
    constexpr std::int64_t enough_bytes = 1 << 18;
    CsvRows reader(file, separator);
    try {
      while (rows.size() < (reader.bytes_read() < enough_bytes ? most_rows : least_rows)) {
        const CsvRow* row = reader.next();
        if (row == nullptr) break;
        rows.push_back(row->kept());
      }
    } catch (const Error&) {
      failure = std::current_exception();  // the fault may be this separator's, not the file's
    }
    std::map<std::size_t, std::size_t> counts;
    for (const CsvRow& row : rows) counts[row.size()] += is_remark(row) ? 0 : 1;
    for (const auto& [cells, count] : counts) {
      if (count >= agreement) std::tie(width, agreement) = std::pair(cells, count);
    }
  }

  char separator;
  std::vector<CsvRow> rows;
  std::size_t width = 0, agreement = 0;  // the commonest number of cells, and the rows that have it
  std::exception_ptr failure;
};

// The separator that gives the most rows the same number of cells. A comma loses a tie, since it
// also stands inside numbers and sentences.
Sample best_sample(CsvFile& file, const CsvOptions& options) {
  if (options.separator) return {file, *options.separator};
  const auto merit = [](const Sample& sample) { return sample.width > 1 ? sample.agreement : 0; };
  Sample best(file, ',');
  for (const char separator : {'|', ';', '\t'}) {
    Sample other(file, separator);
    const bool wins_tie = separator != '|' && merit(other) > 0;
    if (merit(other) + (wins_tie ? 1 : 0) > merit(best)) best = std::move(other);
  }
  return best;
}

std::size_t cells_used(const CsvRow& row) {
  std::size_t count = row.size();
  while (count > 0 && trimmed(row[count - 1]).empty()) --count;
  return count;
}

std::size_t cells_filled(const CsvRow& row) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < row.size(); ++i) count += is_missing_text(row[i]) ? 0 : 1;
  return count;
}

// A header often leaves its first cell blank, above the names of the rows.
std::size_t cells_named(const CsvRow& row) { return cells_filled(row) + (row[0].empty() ? 1 : 0); }

// Tells a header from a title and from data, by what the columns hold further down.
class HeaderFinder {
 public:
  explicit HeaderFinder(const Sample& sample) : rows_(sample.rows), width_(sample.width) {
    for (const CsvRow& row : rows_) {
      most_filled_ = std::max(most_filled_, cells_filled(row));
      if (row.size() == width_) most_used_ = std::max(most_used_, cells_used(row));
    }
    for (std::size_t column = 0; column < width_; ++column) {
      int lead = 0;
      for (const CsvRow& row : rows_.subspan(rows_.size() / 2)) {
        if (row.size() < width_ || is_missing_number(row[column])) continue;
        lead += is_words(row[column]) ? -1 : 1;
      }
      if (lead > 0) numeric_.push_back(column);
    }
  }

  // The fullest row above the first that has its numbers, or in a table of text the first full one.
  [[nodiscard]] std::optional<std::size_t> candidate() const {
    const auto merit = [&](const CsvRow& row) {
      return std::tuple(row.size() >= most_used_, cells_named(row), !is_remark(row));
    };
    std::optional<std::size_t> best;
    for (std::size_t i = 0; i < rows_.size() && !has_its_numbers(rows_[i]); ++i) {
      if (!best || merit(rows_[i]) > merit(rows_[*best])) best = i;
      if (numeric_.empty() && is_full(rows_[i])) return i;
    }
    return best && !is_title(rows_[*best]) ? best : std::nullopt;
  }

  [[nodiscard]] std::size_t first_after_titles() const {
    std::size_t i = 0;
    while (i + 1 < rows_.size() && is_title(rows_[i])) ++i;
    return i;
  }

  // Names do not come again in their own columns, but categories do.
  [[nodiscard]] bool recurs(std::size_t index) const {
    const CsvRow& row = rows_[index];
    std::set<std::size_t> columns;
    for (const CsvRow& below : rows_.subspan(index + 1)) {
      if (has_words_for_numbers(below)) continue;  // the header again, where files were joined
      for (std::size_t i = 0; i < std::min(row.size(), below.size()); ++i) {
        if (!is_missing_text(row[i]) && row[i] == below[i]) columns.insert(i);
      }
    }
    return !has_words_for_numbers(row) && 2 * columns.size() > cells_filled(row);
  }

  // Whether this row alone has years, or counts 0, 1, 2, where the others have their numbers.
  [[nodiscard]] bool may_be_numbers_for_names(std::size_t index) const {
    const auto has_years = [&](const CsvRow& row) {
      return all_numbers(
          row, [](double x, double) { return x >= 1900 && x <= 2100 && x == std::rint(x); });
    };
    const auto counts = [&](const CsvRow& row) {
      return all_numbers(row, [](double x, double place) { return x == place; });
    };
    const std::span below = rows_.subspan(index + 1);
    return numeric_.size() > 1 && !below.empty() &&
           ((has_years(rows_[index]) && std::ranges::none_of(below, has_years)) ||
            (counts(rows_[index]) && std::ranges::none_of(below, counts)));
  }

  // Whether a row has mostly numbers where the others do, and they do not rise as names would. It
  // may be data with a slip in it.
  [[nodiscard]] bool has_stray_numbers(const CsvRow& row) const {
    std::vector<double> numbers;
    for (const std::size_t i : numeric_) {
      if (const Reading reading = read_number(row[i]); reading.is_number())
        numbers.push_back(reading.likeliest());
    }
    const auto is_count = [](double x) { return x >= 0 && x == std::rint(x); };
    const bool rises = std::ranges::adjacent_find(numbers, std::greater_equal()) == numbers.end() &&
                       (numbers.size() > 3 || std::ranges::all_of(numbers, is_count));
    return 2 * numbers.size() > numeric_.size() && !rises;
  }

  // A row such as ",mm,g": words or a dash over the numbers, and no words over the text.
  [[nodiscard]] bool has_units(const CsvRow& row) const {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const bool is_over_text = !std::ranges::binary_search(numeric_, i);
      if (read_number(row[i]).is_number() || (is_over_text && is_words(row[i]))) return false;
    }
    return has_words_for_numbers(row) ||
           std::ranges::any_of(numeric_, [&](std::size_t i) { return row[i] == "-"; });
  }

 private:
  [[nodiscard]] bool is_full(const CsvRow& row) const {
    return row.size() >= most_used_ && !is_remark(row) && 2 * cells_named(row) > most_filled_;
  }

  [[nodiscard]] bool is_title(const CsvRow& row) const {
    return (is_remark(row) && row.size() < width_) ||
           (width_ > 2 && cells_used(row) == 1 && is_words(row[0]));
  }

  [[nodiscard]] bool has_words_for_numbers(const CsvRow& row) const {
    return std::ranges::any_of(numeric_, [&](std::size_t i) { return is_words(row[i]); });
  }

  [[nodiscard]] bool has_its_numbers(const CsvRow& row) const {
    const auto is_number = [&](std::size_t i) { return read_number(row[i]).is_number(); };
    return is_full(row) && !has_words_for_numbers(row) && std::ranges::any_of(numeric_, is_number);
  }

  [[nodiscard]] bool all_numbers(const CsvRow& row, bool (*test)(double, double place)) const {
    for (std::size_t place = 0; place < numeric_.size(); ++place) {
      const double x = read_number(row[numeric_[place]]).with_point;
      if (!test(x, static_cast<double>(place))) return false;
    }
    return true;
  }

  std::span<const CsvRow> rows_;
  std::size_t width_, most_filled_ = 0, most_used_ = 0;
  std::vector<std::size_t> numeric_;  // the columns that hold numbers
};

// Gives each of `count` columns a name of its own.
void name_columns(const CsvRow& header, std::size_t count, CsvLayout& layout) {
  std::set<std::string_view> typed;
  for (std::size_t i = 0; i < count; ++i) typed.insert(trimmed(header[i]));
  std::map<std::string, int> uses;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string_view given = trimmed(header[i]);
    const std::string base = given.empty() ? fmt::format("column {}", i + 1) : std::string(given);
    std::string name = base;
    int& repeats = uses[base];
    if (repeats++ > 0 || (given.empty() && typed.contains(base))) {
      while (typed.contains(name = fmt::format("{} ({})", base, repeats)) || repeats == 1)
        ++repeats;
      layout.notes.push_back(
          fmt::format("column {} repeats a name, so it is called {}", i + 1, excerpt(name)));
    }
    layout.names.push_back(std::move(name));
  }
}

}  // namespace

bool is_remark(const CsvRow& row) {
  const std::string_view first = row[0];
  const bool is_alone = row.size() == 1;
  return first.starts_with("# ") || first.starts_with("```") ||
         (is_alone && first.starts_with("sep="));
}

void require_text(const CsvFile& file, const CsvRow& row, std::size_t column) {
  if (is_text(row[column])) return;
  file.reject(row.line, fmt::format("column {}: {} is not UTF-8 text. Save the table as \"CSV "
                                    "UTF-8\", or convert it with iconv",
                                    column + 1, excerpt(row[column].substr(0, 40))));
}

CsvLayout find_layout(CsvFile& file, const CsvOptions& options) {
  const Sample sample = best_sample(file, options);
  const std::vector<CsvRow>& rows = sample.rows;
  for (const CsvRow& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) require_text(file, row, i);
  }
  if (sample.failure) std::rethrow_exception(sample.failure);
  if (rows.empty()) file.reject(0, "is empty");

  const HeaderFinder finder(sample);
  const std::optional<std::size_t> candidate = finder.candidate();
  const std::size_t top = candidate.value_or(finder.first_after_titles());
  if (!options.header &&
      (candidate ? finder.has_stray_numbers(rows[top]) : finder.may_be_numbers_for_names(top))) {
    file.reject(rows[top].line,
                "may be a header whose names are numbers, or the first row of data. "
                "Say which with the option header");
  }
  const bool has_header = options.header.value_or(candidate && !finder.recurs(top));

  CsvLayout layout{.separator = sample.separator,
                   .first_line = rows[top].line + (has_header ? 1 : 0)};
  if (top > 0) {
    layout.notes.push_back(
        fmt::format("the table starts on line {}, below {}", rows[top].line, excerpt(rows[0][0])));
  }
  if (has_header && top + 2 < rows.size() && finder.has_units(rows[top + 1])) {
    layout.first_line = rows[top + 1].line + 1;
    layout.notes.push_back(
        fmt::format("line {} is passed over as a row of units", rows[top + 1].line));
  }
  std::size_t count = 0;
  for (const CsvRow& row : std::span(rows).subspan(top)) count = std::max(count, cells_used(row));
  count = std::min(count, rows[top].size());
  layout.least_cells = has_header ? cells_used(rows[top]) : count;
  const std::span below = std::span(rows).subspan(top + 1);
  const bool is_double_spaced =
      below.size() > 1 &&
      std::ranges::all_of(below, [](const CsvRow& row) { return row.blanks_before > 0; });
  layout.has_blank_cells = count == 1 && !is_double_spaced;
  name_columns(has_header ? rows[top] : CsvRow(), count, layout);
  return layout;
}

}  // namespace gradus::detail
