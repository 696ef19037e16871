// Tells classification from regression, and holds out rows.
#include <algorithm>
#include <gradus/random.hpp>

#include "csv/evidence.hpp"
#include "csv/phrases.hpp"
#include "csv/unicode.hpp"
#include "table/study.hpp"

namespace gradus::detail {
namespace {

constexpr std::int64_t fewest_rows = 10, most_classes = 1000;

std::pair<nn::Task, std::string> guess_task(const Column& target, std::int64_t distinct,
                                            std::int64_t rows) {
  constexpr std::int64_t most_numbered_classes = 20, fewest_rows_in_each = 4;
  if (!target.is_numeric() && !is_mostly_numbers(target))
    return {nn::Task::classification, "it is text"};
  if (distinct == 2) return {nn::Task::classification, "it has two values"};
  if (has_only_whole_numbers(target) &&
      distinct <= std::min(most_numbered_classes, rows / fewest_rows_in_each)) {
    return {nn::Task::classification,
            fmt::format("it has only {} values, all whole numbers", distinct)};
  }
  return {nn::Task::regression, fmt::format("it has {} different numbers", distinct)};
}

void study_classes(const Column& target, std::vector<Tally> values, std::int64_t rows,
                   Study& study) {
  if (std::ssize(values) > std::min(most_classes, rows * 3 / 4)) {
    extend::fail(
        "{} has {} different values in {} rows. Classes must repeat, and there may be {} at most",
        excerpt(target.name), values.size(), rows, most_classes);
  }
  std::ranges::sort(values, {}, [&](const Tally& each) {
    return std::pair(target.is_numeric() ? read_number(each.value).likeliest() : 0,
                     composed(each.value));
  });
  std::vector<std::string> labels;
  for (const Tally& each : values) labels.push_back(each.value);
  study.schema.classes = Vocabulary(std::move(labels));
  const std::vector<std::int32_t> codes = study.schema.classes.find_all(target);
  study.answers.assign(codes.begin(), codes.end());
  study.findings.push_back({"classes", quoted_list(study.schema.classes.values(), 20)});
  for (const Tally& each : values) {
    if (each.other_spellings.empty()) continue;
    study.findings.push_back(
        {"joined",
         fmt::format("{} with {}", quoted_list(each.other_spellings, 5), excerpt(each.value))});
  }
}

// A fifth of a small table and a tenth of a large one. The rows are sorted by their answers and
// taken at even steps, so that each class, or each part of the range, gives its share. A class with
// one row keeps it for training.
void hold_out(Rows rows, Study& study) {
  const std::int64_t count = std::ssize(rows);
  const std::int64_t wanted = std::max(std::min<std::int64_t>(count / 5, 150), count / 10);
  const bool is_regression = study.schema.is_regression();
  std::vector<std::int64_t> order = randperm(count).to_vector<std::int64_t>();
  for (std::int64_t& place : order) place = rows[place];
  std::ranges::stable_sort(order, {}, [&](std::int64_t row) { return study.answers[row]; });
  const std::vector<double> draws = rand({wanted}, f64).to_vector<double>();
  for (std::int64_t part = 0; part < wanted; ++part) {
    const std::int64_t start = part * count / wanted, stop = (part + 1) * count / wanted;
    std::int64_t held =
        start + static_cast<std::int64_t>(draws[part] * static_cast<double>(stop - start));
    const auto is_first_of_class = [&](std::int64_t i) {
      return !is_regression && (i == 0 || study.answers[order[i]] != study.answers[order[i - 1]]);
    };
    for (std::int64_t tries = start; tries < stop && is_first_of_class(held); ++tries) {
      held = held + 1 < stop ? held + 1 : start;
    }
    for (std::int64_t i = start; i < stop; ++i) {
      (i == held && !is_first_of_class(i) ? study.validation : study.training).push_back(order[i]);
    }
  }
  std::ranges::sort(study.training);
  std::ranges::sort(study.validation);
}

}  // namespace

void study_target(const Table& table, const Column& target, const nn::TableOptions& options,
                  Study& study) {
  const std::string name = excerpt(target.name);
  std::vector<std::int64_t> rows = row_range(0, table.rows());
  std::erase_if(rows, [&](std::int64_t row) { return target.is_missing(row); });
  const std::int64_t count = std::ssize(rows);
  if (count < fewest_rows) {
    extend::fail("{} has {} with a value of {}, but training needs at least {}", title_of(table),
                 counted(count, "row"), name, fewest_rows);
  }
  std::int64_t distinct = count_distinct(target);
  // As labels, "1.1" and "1.10" are two, and "Male" and "MALE" are one.
  if (distinct == 1 || !target.is_numeric()) distinct = std::ssize(tally(target, rows));
  if (distinct == 1) {
    extend::fail("{} is always {}, so there is nothing to learn", name,
                 excerpt(target.text(rows[0])));
  }

  auto [task, reason] = guess_task(target, distinct, count);
  if (options.task) std::tie(task, reason) = std::pair(*options.task, "that was asked for");
  study.schema.target = target.name;
  if (task == nn::Task::classification) {
    study.findings.push_back({"task", fmt::format("classification of {}, since {}", name, reason)});
    study_classes(target, tally(target, rows), count, study);
    hold_out(rows, study);
  } else {
    require_numeric(table, target);
    for (const std::int64_t row : rows) {
      if (std::isinf(target.numbers[row]))
        extend::fail("{}: the target is infinite", table.place(row, target));
    }
    study.findings.push_back({"task", fmt::format("regression of {}, since {}", name, reason)});
    study.answers = target.numbers;
    hold_out(rows, study);
    study.schema.scaling = fit_scaling(target, study.training);
    for (double& answer : study.answers) answer = study.schema.scaling.apply(answer);
  }
  study.findings.push_back({"rows", fmt::format("{} to train on, and {} held out to judge by",
                                                study.training.size(), study.validation.size())});
  if (count < table.rows()) {
    study.findings.push_back(
        {"left out", fmt::format("{} with no {}", counted(table.rows() - count, "row"), name)});
  }
}

}  // namespace gradus::detail
