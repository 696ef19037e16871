// The page that reports on a run. It has no script, and every word from the table is escaped.
#include <algorithm>
#include <gradus/autograd.hpp>
#include <gradus/nn/diagram.hpp>
#include <gradus/plot.hpp>
#include <gradus/text_files.hpp>
#include <numeric>

#include "csv/phrases.hpp"
#include "table/run.hpp"

namespace gradus::detail {
namespace {

using extend::escape_markup;

constexpr std::string_view report_style = R"(
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem; color: #1c2430; background: white;
       font: 16px/1.5 system-ui, sans-serif; }
h1, p, dd, th { overflow-wrap: anywhere; }
h2 { margin: 2.5rem 0 0; }
p { margin-top: 0.3rem; color: #49525f; }
#score { font-size: 1.2rem; color: inherit; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0.2rem 1.5rem; }
dt { color: #49525f; }
dd { margin: 0; }
svg { max-width: 100%; height: auto; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.25rem 0.6rem; font-weight: normal; }
tbody th { text-align: right; }
#confusion th { overflow-wrap: break-word; }
#confusion th, #confusion td { min-width: 1.5em; padding: 0.25rem; }
#confusion tbody th { padding-right: 0.6rem; }
#confusion td { text-align: center; border: 1px solid #e4e8ed; }
#importance { width: 100%; }
#importance td { width: 3em; text-align: right; }
#importance td:last-child { width: 55%; }
#importance div { height: 1rem; background: #0072b2; }
)";

std::string section(std::string_view heading, std::string_view caption, std::string_view body) {
  return fmt::format("<h2>{}</h2>\n<p>{}</p>\n{}\n", heading, caption, body);
}

std::string choices_section(const Study& study) {
  std::string list;
  for (const auto& [topic, text] : study.findings) {
    list += fmt::format("<dt>{}</dt><dd>{}</dd>\n", topic, escape_markup(text));
  }
  return "<dl>\n" + list + "</dl>\n";
}

std::string curves_section(const TableRun& run, double baseline, const std::string& origin) {
  const nn::History& history = run.progress.history;
  const std::int64_t count = std::ssize(history.loss), best = history.best_epoch;
  const std::vector<std::int64_t> epochs = row_range(1, count + 1);
  const bool is_regression = run.study.schema.is_regression();
  const auto kept = static_cast<double>(best + 1);
  plot::Panel loss({.title = "Loss",
                    .x = {"epoch"},
                    .y = {is_regression ? "squared error, scaled" : "cross-entropy", true}});
  loss.line(epochs, history.loss, {"training"}).line(epochs, history.validation_loss, {"held out"});
  loss.scatter({kept}, {history.validation_loss[best]}, {"kept", plot::Color::black});
  plot::Panel score({.title = "Score", .x = {"epoch"}, .y = {is_regression ? "R²" : "accuracy"}});
  score.line(epochs, history.metric, {"held out", plot::Color::orange});
  score.line({1.0, static_cast<double>(count)}, {baseline, baseline},
             {"baseline", plot::Color::grey, true});
  score.scatter({kept}, {history.metric[best]}, {"kept", plot::Color::black});
  return section("Learning curves",
                 fmt::format("The saved model has {}. This page shows epoch {}.", origin, best + 1),
                 plot::to_svg({loss, score}));
}

std::string confusion_section(const TableRun& run, const Tensor& outputs) {
  const std::vector<std::string>& labels = run.study.schema.classes.values();
  const auto truths = run.validation.target.to_vector<std::int64_t>();
  const auto answers = argmax(outputs, 1).to_vector<std::int64_t>();
  std::vector<std::int64_t> sizes(labels.size()), shown = row_range(0, std::ssize(labels));
  for (const std::int64_t truth : truths) ++sizes[truth];
  constexpr std::size_t most = 30;
  std::ranges::stable_sort(shown, std::greater(), [&](std::int64_t code) { return sizes[code]; });
  shown.resize(std::min(shown.size(), most));
  std::ranges::sort(shown);

  std::vector<std::string> names;
  std::vector<std::size_t> places(labels.size(), shown.size());
  for (const std::int64_t code : shown) {
    places[code] = names.size();
    names.push_back(escape_markup(labels[code]));
  }
  if (labels.size() > most) names.push_back(fmt::format("<i>{} more</i>", labels.size() - most));
  std::vector counts(names.size(), std::vector<double>(names.size()));
  for (std::size_t i = 0; i < truths.size(); ++i) ++counts[places[truths[i]]][places[answers[i]]];

  std::string table = "<div class=\"wide\"><table id=\"confusion\">\n<thead><tr><th></th>";
  for (const std::string& name : names) table += fmt::format("<th scope=\"col\">{}</th>", name);
  table += "</tr></thead>\n<tbody>\n";
  for (std::size_t row = 0; row < names.size(); ++row) {
    const double total = std::accumulate(counts[row].begin(), counts[row].end(), 0.0);
    table += fmt::format("<tr><th scope=\"row\">{}</th>", names[row]);
    for (std::size_t column = 0; column < names.size(); ++column) {
      const double count = counts[row][column];
      table += count == 0 ? "<td style=\"color: #7b8594\">0</td>"
                          : fmt::format("<td style=\"background: rgb({} / {:.2f})\">{}</td>",
                                        row == column ? "0 114 178" : "213 94 0",
                                        0.15 + 0.4 * count / total, count);
    }
    table += "</tr>\n";
  }
  return section("Confusion matrix",
                 "The held-out rows, with their true class at the left and the model's answer at "
                 "the top. Mistakes are orange.",
                 table + "</tbody></table></div>");
}

std::string residuals_section(const TableRun& run, const Tensor& outputs) {
  constexpr std::int64_t most = 1000;
  const std::int64_t count = outputs.numel(), stride = (count + most - 1) / most;
  const auto in_units = [&](const Tensor& scaled) {
    const Scaling scaling = run.study.schema.scaling;
    return scaling.center +
           scaling.spread * index_select(scaled, 0, arange(0, count, stride)).to(f64);
  };
  const Tensor answers = in_units(outputs), truths = in_units(run.validation.target);
  const double low = min(answers).item(), high = max(answers).item();
  const plot::Style ideal{.color = plot::Color::black, .dashed = true};
  plot::Panel fit({.title = "Truth against prediction", .x = {"predicted"}, .y = {"true"}});
  fit.scatter(answers, truths).line({low, high}, {low, high}, ideal);
  plot::Panel residuals({.title = "Residuals", .x = {"predicted"}, .y = {"true − predicted"}});
  residuals.scatter(answers, truths - answers).line({low, high}, {0.0, 0.0}, ideal);
  return section(
      "Residuals",
      fmt::format("Each point is one of {}. A perfect model would put them on the dashed lines.",
                  counted(answers.numel(), "held-out row")),
      plot::to_svg({fit, residuals}));
}

// For each column, how far the answer would move, to first order, if it took its mean value. The
// answer is the number, or the lead of the likeliest class's logit over the mean of them all.
std::vector<double> importances(const TableRun& run) {
  constexpr std::int64_t most_rows = 4096;
  const std::int64_t count = run.validation.input.shape()[0];
  const Tensor x =
      index_select(run.validation.input, 0, arange(0, count, (count + most_rows - 1) / most_rows));
  const Tensor slopes = grad([&](const Tensor& input) {
    const Tensor outputs = run.best(input);
    return sum(run.study.schema.is_regression() ? outputs : max(outputs, 1) - mean(outputs, 1));
  })(x);
  const Tensor effects = detach(slopes) * (x - mean(run.training.input, 0));
  std::vector<double> sizes;
  for (std::int64_t start = 0; const TableInput& input : run.study.schema.inputs) {
    sizes.push_back(mean(abs(sum(slice(effects, 1, start, start + input.width()), 1))).item());
    start += input.width();
  }
  return sizes;
}

std::string importance_section(const TableRun& run) {
  const std::vector<double> sizes = importances(run);
  const double total = std::max(std::accumulate(sizes.begin(), sizes.end(), 0.0), 1e-300);
  std::vector<std::int64_t> ranking = row_range(0, std::ssize(sizes));
  std::ranges::stable_sort(ranking, std::greater(), [&](std::int64_t i) { return sizes[i]; });
  constexpr std::size_t most = 30;
  ranking.resize(std::min(ranking.size(), most));
  std::string table = "<table id=\"importance\"><tbody>\n";
  for (const std::int64_t i : ranking) {
    table += fmt::format(
        "<tr><th scope=\"row\">{}</th><td>{:.1f}%</td><td><div style=\"width: "
        "{:.1f}%\"></div></td></tr>\n",
        escape_markup(run.study.schema.inputs[i].name), 100 * sizes[i] / total,
        100 * sizes[i] / std::max(sizes[ranking[0]], 1e-300));
  }
  return section(
      "Which inputs matter",
      "The gradient of the answer by each column, times that column's distance from its mean, on "
      "the held-out rows. "
      "It shows what this model uses, not what causes the target." +
          (sizes.size() > most ? fmt::format(" These are the first {} of {}.", most, sizes.size())
                               : ""),
      table + "</tbody></table>");
}

}  // namespace
}  // namespace gradus::detail

void gradus::nn::TableTraining::write_report(const std::filesystem::path& path,
                                             Location where) const {
  using namespace detail;
  const extend::Call call("write_report", where);
  if (history().loss.empty()) extend::fail("no epoch has ended, so there is nothing to report");
  const TableRun& run = *run_;
  const TableSchema& schema = run.study.schema;
  const TableScore result = score();
  const Tensor outputs = run.validation_outputs(run.best);
  const std::string title = escape_markup(
      fmt::format("Predicting {}{}{}", schema.target, run.title.empty() ? "" : " in ", run.title));
  std::string page = fmt::format(
      "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
      "'unsafe-inline'\">\n"
      "<title>{0}</title>\n<style>{1}</style>\n<h1>{0}</h1>\n<p id=\"score\">{2}</p>\n",
      title, report_style, escape_markup(result.text));
  page += choices_section(run.study);
  page += curves_section(run, result.baseline, origin());
  page +=
      schema.is_regression() ? residuals_section(run, outputs) : confusion_section(run, outputs);
  page += importance_section(run);
  page += section("The network", "Blue weights are positive and orange ones negative.",
                  to_svg(run.best));
  extend::write_file(path, page + "</html>\n");
}
