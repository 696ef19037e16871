// Fills the columns. The first rows suggest how to read each one, and if a later cell proves that
// wrong, the file is read once more. So the text of numbers is never held.
#include <algorithm>
#include <array>
#include <gradus/extend.hpp>
#include <gradus/io/csv.hpp>
#include <limits>

#include "csv/evidence.hpp"
#include "csv/layout.hpp"
#include "csv/levels.hpp"
#include "csv/spellings.hpp"
#include "csv/unicode.hpp"
#include "io/input_file.hpp"

namespace gradus::detail {
namespace {

// How to read a column.
struct ColumnPlan {
  std::optional<char> decimal;  // none unless it is numeric
  bool keeps_text = false;

  bool operator==(const ColumnPlan&) const = default;
};

using CsvPlan = std::vector<ColumnPlan>;

constexpr std::int64_t max_csv_rows = std::numeric_limits<std::int32_t>::max();

bool starts_with_total(const CsvRow& row) {
  static constexpr auto words = std::to_array<std::string_view>(
      {"Total", "TOTAL", "total", "Totals", "Grand Total", "Grand total", "Sum", "Summe", "Gesamt",
       "Totale", "Totaal", "Итого", "合计", "合計"});
  std::string_view first = row[0];
  if (first.empty() || static_cast<unsigned char>(first[0]) < 'A') return false;
  if (first.ends_with(':')) first.remove_suffix(1);
  return std::ranges::find(words, first) != words.end();
}

// NA is Namibia or North America among US, DE and EU.
bool has_two_letter_codes(const std::vector<std::string>& levels) {
  return levels.size() > 1 && std::ranges::all_of(levels, [](const std::string& level) {
           const auto is_capital = [](char c) { return c >= 'A' && c <= 'Z'; };
           return level.empty() || (level.size() == 2 && std::ranges::all_of(level, is_capital));
         });
}

// Takes the words for a missing cell out of the levels, and joins those that look alike.
void tidy_levels(Column& column) {
  constexpr std::size_t most_categories = 10'000;  // identifiers and free text are not worth it
  const bool joins = column.levels.size() <= most_categories;
  const bool keeps_na = has_two_letter_codes(column.levels);
  std::map<std::string, std::int32_t> by_look;
  std::vector<std::int32_t> renumbered;
  std::int32_t kept = 0;
  for (std::string& level : column.levels) {
    std::int32_t code = joins ? by_look.emplace(composed(level), kept).first->second : kept;
    if (is_missing_text(level) && !(keeps_na && level == "NA")) code = Column::missing;
    if (code == kept) level.swap(column.levels[kept++]);
    renumbered.push_back(code);
  }
  column.levels.resize(kept);
  for (std::int32_t& code : column.codes) code = renumbered[code];
}

// One pass over the rows.
class CsvPass {
 public:
  CsvPass(CsvFile& file, const CsvLayout& layout, const CsvOptions& options)
      : file_(file), layout_(layout), options_(options) {}

  // Reads up to `most` rows by `plan`, with room for `expected`.
  void read(const CsvPlan& plan, std::int64_t most, std::int64_t expected) {
    start(plan, expected);
    CsvRows reader(file_, layout_.separator);
    std::vector<CsvRow> footer;  // rows that are no data unless more data follows
    const CsvRow* row = nullptr;
    while ((row = reader.next()) != nullptr && rows_ < most) {
      if (row->line < layout_.first_line) continue;
      const bool is_short = row->size() < layout_.least_cells;
      if (is_short && is_remark(*row)) continue;
      const bool is_footnote = is_short && rows_ > 0 && row->size() == 1 && is_words((*row)[0]) &&
                               (row->blanks_before > 0 || !footer.empty());
      constexpr std::size_t longest_footer = 20;
      if (footer.size() < longest_footer &&
          (is_footnote || (footer.empty() && starts_with_total(*row)))) {
        footer.push_back(row->kept());
        continue;
      }
      for (const CsvRow& held : footer) add(held);
      footer.clear();
      add(*row);
    }
    is_complete_ = row == nullptr;
    bytes_read_ = reader.bytes_read();
    if (!is_complete_) return;
    pass_over(footer);
    add_blanks(reader.quoted_blanks_at_end(), std::max(next_line_, layout_.first_line));
  }

  [[nodiscard]] bool is_complete() const { return is_complete_; }

  // A little more than the rows that the whole file seems to have.
  [[nodiscard]] std::int64_t expected_rows() const {
    return is_complete_ ? rows_ : rows_ * (file_.size() + file_.size() / 16) / bytes_read_;
  }

  // How the rows so far ought to be read. A column that fits both notations goes with the others.
  [[nodiscard]] CsvPlan best_plan() const {
    const char shared = shared_decimal().value_or('.');
    CsvPlan plan;
    for (const Builder& builder : builders_) {
      const Evidence& seen = builder.evidence;
      const char own = seen.needs_point ? '.' : seen.needs_comma ? ',' : shared;
      const auto is_named = [&](const std::string& name) {
        return loose_name(name) == loose_name(builder.column.name);
      };
      if (builder.is_text || own != options_.decimal.value_or(own)) {
        plan.push_back({std::nullopt, true});
      } else {
        plan.push_back({own, seen.has_codes || std::ranges::any_of(options_.keep_text, is_named)});
      }
    }
    return plan;
  }

  Table finish() {
    if (!shared_decimal()) refuse_doubts();
    std::vector<Column> columns;
    for (Builder& builder : builders_) {
      if (builder.plan.decimal) builder.column.unit = builder.evidence.unit;
      builder.index = {};
      if (builder.plan.keeps_text) tidy_levels(builder.column);
      builder.spellings.move_to(builder.column);
      columns.push_back(std::move(builder.column));
    }
    return Table(std::move(columns), std::move(source_));
  }

 private:
  struct Builder {
    ColumnPlan plan;
    bool is_text = false;  // whatever the plan said
    Evidence evidence{};
    Column column{};
    LevelIndex index{};
    KeptSpellings spellings{};
  };

  void start(const CsvPlan& plan, std::int64_t expected) {
    builders_.clear();
    rows_ = next_line_ = 0;
    source_ = {.file = file_.name(), .notes = layout_.notes};
    for (const std::string& name : layout_.names) {
      Builder& builder = builders_.emplace_back(Builder{plan[builders_.size()]});
      builder.column.name = name;
      if (builder.plan.decimal) builder.column.numbers.reserve(expected);
      if (builder.plan.keeps_text) builder.column.codes.reserve(expected);
    }
  }

  void add(const CsvRow& row) {
    const std::int64_t blanks = std::min(row.blanks_before, row.line - layout_.first_line);
    add_blanks(blanks, row.line - blanks);
    add_cells(row);
  }

  void add_blanks(std::int64_t count, std::int64_t first_line) {
    if (!layout_.has_blank_cells) return;
    for (std::int64_t i = 0; i < count; ++i)
      add_cells({.text = "", .cells = {{0, 0}}, .line = first_line + i});
  }

  void add_cells(const CsvRow& row) {
    if (row.size() != builders_.size()) check_width(row);
    if (rows_ == max_csv_rows) file_.reject(0, fmt::format("has more than {} rows", max_csv_rows));
    if (row.line != std::exchange(next_line_, row.line + 1)) source_.lines.emplace(rows_, row.line);
    ++rows_;
    for (std::size_t i = 0; Builder & builder : builders_) {
      const std::string_view cell = row[i++];
      Column& column = builder.column;
      if (!builder.is_text) {
        const Reading reading = read_number(cell);
        builder.is_text = !builder.evidence.add(cell, reading, row.line);
        if (builder.plan.decimal) column.numbers.push_back(reading.with(*builder.plan.decimal));
        const bool is_whole = reading.with_point == reading.with_comma;
        if (!is_whole && builder.plan.decimal && !builder.plan.keeps_text)
          builder.spellings.add(cell, column, builder.evidence.numbers > 0);
      }
      if (builder.plan.keeps_text) add_text(builder, row, i - 1);
    }
  }

  void add_text(Builder& builder, const CsvRow& row, std::size_t i) const {
    Column& column = builder.column;
    const std::int64_t known = std::ssize(column.levels);
    if (column.codes.emplace_back(builder.index.code_of(row[i], column.levels)) < known) return;
    require_text(file_, row, i);
    // Identifiers will have a level for each row, and growing to that would copy them all.
    constexpr std::int64_t telling = 4096;
    if (known == telling && rows_ < 2 * telling) column.levels.reserve(column.codes.capacity());
  }

  void check_width(const CsvRow& row) const {
    const std::size_t width = builders_.size();
    if (row.size() < layout_.least_cells) {
      file_.reject(row.line, fmt::format("ends before column {}: it has {} of the table's {} cells",
                                         excerpt(layout_.names[row.size()]), row.size(), width));
    }
    for (std::size_t i = width; i < row.size(); ++i) {
      if (trimmed(row[i]).empty()) continue;
      file_.reject(row.line, fmt::format("column {}: {} is beyond the table's last column, {}. A "
                                         "cell with {} in it needs quotes",
                                         i + 1, excerpt(row[i]), excerpt(layout_.names.back()),
                                         excerpt({&layout_.separator, 1})));
    }
  }

  // Whether a cell of `row` is the sum of its column, give or take the rounding of each.
  [[nodiscard]] bool has_sums(const CsvRow& row) const {
    const auto is_near = [](double x, double sum) {
      return std::abs(x - sum) < 1e-3 * std::abs(sum);
    };
    for (std::size_t i = 0; const Builder& builder : builders_) {
      const Reading reading = read_number(row[i++]);
      const Evidence& above = builder.evidence;
      if (builder.is_text || above.numbers < 2) continue;
      if (is_near(reading.with_point, above.sum_with_point) ||
          is_near(reading.with_comma, above.sum_with_comma))
        return true;
    }
    return false;
  }

  void pass_over(const std::vector<CsvRow>& footer) {
    for (const CsvRow& row : footer) {
      const bool is_total = starts_with_total(row);
      if (is_total && !has_sums(row)) {
        add(row);
        continue;
      }
      source_.notes.push_back(fmt::format("line {} is passed over as {}", row.line,
                                          is_total ? "a row of totals" : "a footnote"));
    }
  }

  // The decimal mark that the options give, or that all columns which show one agree on.
  [[nodiscard]] std::optional<char> shared_decimal() const {
    if (options_.decimal) return options_.decimal;
    bool needs_point = false, needs_comma = false;
    for (const Builder& builder : builders_) {
      needs_point |= !builder.is_text && builder.evidence.needs_point;
      needs_comma |= !builder.is_text && builder.evidence.needs_comma;
    }
    if (needs_point == needs_comma) return std::nullopt;
    return needs_point ? '.' : ',';
  }

  void refuse_doubts() const {
    for (const Builder& builder : builders_) {
      const Evidence& seen = builder.evidence;
      if (builder.is_text || seen.needs_point || seen.needs_comma || seen.doubt_line == 0) continue;
      // Those who group thousands with points do not separate cells with commas.
      if (layout_.separator == ',' && seen.doubt.find(',') == std::string::npos) continue;
      const Reading reading = read_number(seen.doubt);
      file_.reject(seen.doubt_line,
                   fmt::format("column {}: {} is {} with a decimal point, and {} with a decimal "
                               "comma. Say which with the option decimal",
                               excerpt(builder.column.name), excerpt(seen.doubt),
                               reading.with_point, reading.with_comma));
    }
  }

  CsvFile& file_;
  const CsvLayout& layout_;
  const CsvOptions& options_;
  std::vector<Builder> builders_;
  TableSource source_;
  std::int64_t rows_ = 0, next_line_ = 0, bytes_read_ = 0;
  bool is_complete_ = false;
};

Table read_table(CsvFile& file, const CsvOptions& options) {
  const CsvLayout layout = find_layout(file, options);
  CsvPass pass(file, layout, options);
  CsvPlan plan(layout.names.size(), {options.decimal.value_or('.')});
  constexpr std::int64_t cells_to_sample = 50'000;
  pass.read(plan, cells_to_sample / std::ssize(plan) + 1, 0);
  for (int passes = 0; !pass.is_complete() || pass.best_plan() != plan; ++passes) {
    if (passes == 2) file.reject(0, "changed while it was being read");
    plan = pass.best_plan();
    pass.read(plan, max_csv_rows + 1, pass.expected_rows());
  }
  return pass.finish();
}

}  // namespace
}  // namespace gradus::detail

gradus::Table gradus::read_csv(const std::filesystem::path& path, const CsvOptions& options,
                               Location where) {
  const extend::Call call("read_csv", where);
  if (const char decimal = options.decimal.value_or('.'); decimal != '.' && decimal != ',') {
    extend::fail("decimal must be '.' or ',', but is {}", detail::excerpt({&decimal, 1}));
  }
  if (const char mark = options.separator.value_or(',');
      mark == '"' || mark == '\n' || mark == '\r') {
    extend::fail("a quote or a line end cannot be the separator");
  }
  try {
    detail::CsvFile file(path);
    Table table = detail::read_table(file, options);
    for (const std::string& name : options.keep_text) static_cast<void>(table.column(name));
    return table;
  } catch (const std::bad_alloc&) {
    extend::fail("\"{}\" is too large for the memory", path.string());
  }
}
