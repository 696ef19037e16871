// Decides which columns to use, and fits their scaling and their categories to the training rows.
#include <algorithm>
#include <set>

#include "csv/cells.hpp"
#include "csv/evidence.hpp"
#include "csv/phrases.hpp"
#include "csv/unicode.hpp"
#include "table/dates.hpp"
#include "table/study.hpp"

namespace gradus::detail {
namespace {

constexpr std::size_t most_values = 256;  // of one category

// Fewer different values than this are too few to call a column an identifier.
constexpr std::int64_t many_values = 20;

// As in "id", "Customer ID", "row_no" and "PassengerId", but not "PAID".
bool is_named_as_identifier(const std::string& name) {
  const std::string words = folded(name);
  const std::string last = words.substr(words.find_last_of(" _.-") + 1);
  const bool has_camel_id = name.size() > 2 && name[name.size() - 3] >= 'a' &&
                            (name.ends_with("Id") || name.ends_with("ID"));
  return last == "id" || last == "no" || last == "nr" || has_camel_id;
}

// Runs of digits become 9 and runs of letters a, so that "31 Jan 2024" has the pattern "9 a 9".
bool looks_like_date(const std::string& text) {
  std::string pattern;
  for (const char c : folded(text)) {
    const char kind = c >= '0' && c <= '9' ? '9' : c >= 'a' && c <= 'z' ? 'a' : c;
    if (!pattern.ends_with(kind)) pattern += kind;
  }
  return std::ranges::any_of(std::array{"9-9-9", "9/9/9", "9.9.9", "9 a 9", "9-a-9", "a 9, 9"},
                             [&](const char* start) { return pattern.starts_with(start); });
}

// Each of these two gives a reason to leave a column out, or "".
std::string objection_to_numbers(const Column& column) {
  if (!has_only_whole_numbers(column)) return "";
  std::vector<double> numbers = column.numbers;
  std::erase_if(numbers, [](double x) { return std::isnan(x); });
  const std::int64_t count = std::ssize(numbers);
  std::int64_t steps_of_one = 0;
  for (std::int64_t i = 1; i < count; ++i) steps_of_one += numbers[i] == numbers[i - 1] + 1 ? 1 : 0;
  const bool counts_up = 10 * steps_of_one >= 9 * count;
  if (!counts_up && !is_named_as_identifier(column.name)) return "";

  // The hour of the day counts up too, but it comes round again and again.
  const std::int64_t distinct = count_distinct(column);
  if (distinct < many_values || 3 * distinct < count) return "";
  return counts_up ? "an identifier, which counts the rows" : "an identifier, by its name";
}

std::string objection_to_text(std::vector<Tally> values) {
  std::erase_if(values, [](const Tally& each) { return each.value.empty(); });
  std::int64_t cells = 0, words = 0, singles = 0, dates = 0;
  for (const auto& [value, count, other_spellings] : values) {
    cells += count;
    words += 1 + std::ranges::count(value, ' ');
    singles += count == 1 ? 1 : 0;
    dates += looks_like_date(value) ? 1 : 0;
  }
  const std::int64_t distinct = std::ssize(values);
  if (distinct >= many_values && 10 * dates >= 9 * distinct) {
    for (const Tally& each : values) {
      if (read_date(each.value) || is_missing_number(each.value)) continue;
      return fmt::format("dates, but {} is not one such as 2024-01-31", excerpt(each.value));
    }
  }
  if (words >= 4 * distinct && singles > 1 && 4 * singles >= distinct) return "free text";
  if (singles == cells || (distinct >= many_values && 2 * distinct > cells)) {
    return fmt::format("an identifier or a name, with {} in {}", counted(distinct, "value"),
                       counted(cells, "cell"));
  }
  return "";
}

// Whether some row differs from the first, if only by being missing.
bool varies(const Column& column, Rows rows) {
  return std::ranges::any_of(rows, [&](std::int64_t row) {
    if (column.is_missing(row) && column.is_missing(rows[0])) return false;
    return (!column.codes.empty() && column.codes[row] != column.codes[rows[0]]) ||
           (!column.decimals.empty() && column.decimals[row] != column.decimals[rows[0]]) ||
           (column.is_numeric() && column.numbers[row] != column.numbers[rows[0]]);
  });
}

TableInput fit_number(const Column& column, Rows rows) {
  const bool has_gaps =
      std::ranges::any_of(rows, [&](std::int64_t row) { return std::isnan(column.numbers[row]); });
  return {column.name, fit_scaling(column, rows), has_gaps, column.unit};
}

// A year, a week and a day each count if the training rows go through a whole one, and not always
// at the same place in it.
TableInput fit_date(const Column& days, Rows rows) {
  TableInput input = fit_number(days, rows);
  input.is_date = true;
  std::vector<double> known;
  for (const std::int64_t row : rows) {
    if (!days.is_missing(row)) known.push_back(days.numbers[row]);
  }
  if (known.empty()) return input;
  const auto [first, last] = std::ranges::minmax(known);
  for (const double period : {365.2425, 7.0, 1.0}) {
    const auto is_elsewhere = [&](double day) {
      return std::abs(std::remainder(day - known[0], period)) > period / 100;
    };
    if (last - first >= 0.9 * period && std::ranges::any_of(known, is_elsewhere))
      input.periods.push_back(period);
  }
  return input;
}

TableInput fit_category(const Column& column, std::vector<Tally> values) {
  values.resize(std::min(values.size(), most_values));
  double total = 0;
  for (const Tally& each : values) total += static_cast<double>(each.count);
  TableInput input{column.name};
  std::vector<std::string> names;
  for (Tally& each : values) {
    names.push_back(std::move(each.value));
    input.shares.push_back(static_cast<double>(each.count) / total);
  }
  input.values = Vocabulary(std::move(names));
  return input;
}

class InputChooser {
 public:
  InputChooser(const Table& table, const nn::TableOptions& options, Study& study)
      : table_(table),
        study_(study),
        ignored_(named(options.ignore)),
        kept_(named(options.keep)),
        categorical_(named(options.categorical)) {}

  // With `is_lenient`, numbers that count the rows are used, as x = 1, 2, 3 may be all there is.
  void choose(bool is_lenient) {
    left_out_.clear();
    for (const Column& column : table_.columns()) {
      if (column.name == study_.schema.target) continue;
      const std::string objection = try_to_use(column, is_lenient);
      if (!objection.empty()) left_out_[objection].push_back(column.name);
    }
  }

  // Each reason, after the columns that it applies to.
  [[nodiscard]] std::vector<std::string> objections() const {
    std::vector<std::string> lines;
    for (const auto& [reason, names] : left_out_)
      lines.push_back(fmt::format("{}: {}", quoted_list(names, 20), reason));
    return lines;
  }

 private:
  [[nodiscard]] std::set<const Column*> named(const std::vector<std::string>& names) const {
    std::set<const Column*> columns;
    for (const std::string& name : names) columns.insert(&table_.column(name));
    return columns;
  }

  std::string try_to_use(const Column& column, bool is_lenient) {
    const Rows rows = study_.training;
    const bool is_wanted = kept_.contains(&column) || categorical_.contains(&column);
    if (ignored_.contains(&column)) return "as asked";
    if (!varies(column, rows)) return column.is_missing(rows[0]) ? "empty" : "always the same";
    if (column.is_numeric() && !categorical_.contains(&column)) {
      std::string objection = is_wanted || is_lenient ? "" : objection_to_numbers(column);
      if (objection.empty()) study_.schema.inputs.push_back(fit_number(column, rows));
      return objection;
    }
    if (!categorical_.contains(&column) && count_distinct(column) >= many_values &&
        has_only_dates(column)) {
      study_.schema.inputs.push_back(
          fit_date(Column::of_numbers(column.name, days_in(table_, column)), rows));
      return "";
    }

    if (!is_wanted && !is_named_as_identifier(column.name) && is_mostly_numbers(column)) {
      require_numeric(
          table_, column,
          ". Correct or empty the cell, or name the column in the option ignore or categorical");
    }
    std::string objection =
        is_wanted ? "" : objection_to_text(count_spellings(column, row_range(0, column.size())));
    if (!objection.empty()) return objection;
    std::vector<Tally> values = tally(column, rows);
    if (values.size() == 1) return "always the same";
    if (values.size() > most_values) {
      study_.findings.push_back(
          {"rare", fmt::format("{} has {} values, of which the commonest {} are told apart",
                               excerpt(column.name), values.size(), most_values)});
    }
    study_.schema.inputs.push_back(fit_category(column, std::move(values)));
    return "";
  }

  const Table& table_;
  Study& study_;
  std::set<const Column*> ignored_, kept_, categorical_;
  std::map<std::string, std::vector<std::string>> left_out_;  // by reason
};

}  // namespace

void study_inputs(const Table& table, const nn::TableOptions& options, Study& study) {
  InputChooser chooser(table, options, study);
  const std::vector<TableInput>& inputs = study.schema.inputs;
  chooser.choose(false);
  if (inputs.empty()) chooser.choose(true);
  if (inputs.empty()) {
    std::string reasons;
    for (const std::string& line : chooser.objections()) reasons += "\n  " + line;
    extend::fail("{} has no column to learn {} from{}", title_of(table),
                 excerpt(study.schema.target), reasons);
  }

  std::vector<std::string> numbers, dates, categories, with_gaps;
  for (const TableInput& input : inputs) {
    (input.is_category() ? categories : input.is_date ? dates : numbers).push_back(input.name);
    if (input.flags_missing) with_gaps.push_back(input.name);
  }
  if (!numbers.empty()) study.findings.push_back({"numbers", quoted_list(numbers, 20)});
  if (!dates.empty()) study.findings.push_back({"dates", quoted_list(dates, 20)});
  if (!with_gaps.empty()) {
    study.findings.push_back(
        {"filled", fmt::format("the missing cells of {}, with the training rows' mean",
                               counted(std::ssize(with_gaps), "column"))});
  }
  if (!categories.empty()) study.findings.push_back({"categories", quoted_list(categories, 20)});
  for (std::string& line : chooser.objections())
    study.findings.push_back({"left out", std::move(line)});

  // So that the order of the columns makes no difference to the model.
  std::ranges::stable_sort(study.schema.inputs, {},
                           [](const TableInput& input) { return loose_name(input.name); });
}

Scaling fit_scaling(const Column& column, Rows rows) {
  // The squares of the largest doubles need the wider type.
  long double sum = 0, squares = 0, count = 0;
  const auto for_each_finite = [&](const auto& use) {
    for (const std::int64_t row : rows) {
      if (std::isfinite(column.numbers[row])) use(column.numbers[row]);
    }
  };
  for_each_finite([&](double x) { sum += x, ++count; });
  if (count == 0) return {};
  const long double mean = sum / count;
  for_each_finite([&](double x) { squares += (x - mean) * (x - mean); });
  const auto spread = static_cast<double>(std::sqrt(squares / count));
  const auto center = static_cast<double>(mean);
  const bool is_rounding =
      spread < std::max(1e-15 * std::abs(center), std::numeric_limits<double>::min());
  return {center, is_rounding ? std::max(std::abs(center), 1.0) : spread};
}

std::int64_t count_distinct(const Column& column) {
  if (!column.is_numeric()) return std::ssize(column.levels);
  std::vector<double> numbers = column.numbers;
  std::erase_if(numbers, [](double x) { return std::isnan(x); });
  std::ranges::sort(numbers);
  return std::ranges::unique(numbers).begin() - numbers.begin();
}

bool is_mostly_numbers(const Column& column) {
  if (column.is_numeric()) return false;
  const Obstacle obstacle = obstacle_in(column);
  return obstacle.share_of_numbers >= 0.9 && obstacle.distinct_numbers >= many_values / 2;
}

bool has_only_whole_numbers(const Column& column) {
  return column.is_numeric() && std::ranges::all_of(column.numbers, [](double x) {
           return std::isnan(x) || x == std::rint(x);
         });
}

}  // namespace gradus::detail
