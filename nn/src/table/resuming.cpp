// A run's checkpoint. Its first model is the best so far, so it also loads as a `TableModel`.
#include <fmt/ranges.h>

#include <gradus/io/checkpoint.hpp>
#include <gradus/io/listing.hpp>

#include "digest.hpp"
#include "saved_values.hpp"
#include "table/run.hpp"

namespace gradus::detail {
namespace {

constexpr std::string_view setting_prefix = "gradus.table.run.";

// What two runs must share for one to go on from the other, with the likeliest cause of any
// difference first.
std::vector<Finding> settings_of(TableRun& run) {
  if (run.digest.empty()) run.digest = fmt::format("{:016x}", digest_of(run.all));
  const TableSchema& schema = run.study.schema;
  return {{"seed", fmt::to_string(run.seed)},
          {"target", schema.target},
          {"task", schema.is_regression() ? "regression" : "classification"},
          {"data", run.digest},
          {"layers", fmt::format("{}", fmt::join(run.recipe.layers, ","))},
          {"activation", schema.activation},
          {"optimizer", run.recipe.optimizer},
          {"lr", fmt::to_string(run.recipe.lr)},
          {"batch_size", fmt::to_string(run.recipe.batch_size)}};
}

TensorMap save_progress(const TableRun& run) {
  const RunProgress& progress = run.progress;
  const auto list = [](const std::vector<double>& values) {
    return from_span(values, {std::ssize(values)});
  };
  return {{"loss", list(progress.history.loss)},
          {"validation_loss", list(progress.history.validation_loss)},
          {"metric", list(progress.history.metric)},
          {"best_epoch", tensor(progress.history.best_epoch, i64)},
          {"order", progress.order},
          {"batch", tensor(progress.batch, i64)},
          {"loss_sum", tensor(progress.loss_sum, f64)},
          {"epochs_without_gain", tensor(progress.epochs_without_gain, i64)},
          {"mark_to_beat", tensor(progress.mark_to_beat, f64)},
          {"best_error", tensor(progress.best_error, f64)},
          {"final_epochs_left", tensor(progress.final_epochs_left, i64)}};
}

RunProgress read_progress(const TableRun& run, const TensorMap& saved) {
  const auto list = [&](const char* name, std::int64_t size) {
    return saved_tensor(saved, name, f64, {size}).to_vector<double>();
  };
  const auto number = [&](const char* name) { return saved_tensor(saved, name, f64, {}).item(); };
  RunProgress progress;
  progress.history.loss = list("loss", any_size);
  const std::int64_t epochs = std::ssize(progress.history.loss);
  progress.history.validation_loss = list("validation_loss", epochs);
  progress.history.metric = list("metric", epochs);
  progress.history.best_epoch =
      saved_integer(saved, "best_epoch", epochs == 0 ? -1 : 0, epochs - 1);
  progress.order = saved_tensor(saved, "order", i64, {any_size});
  progress.batch = saved_integer(saved, "batch", 0, progress.order.numel() / run.recipe.batch_size);
  progress.loss_sum = number("loss_sum");
  progress.epochs_without_gain = saved_integer(saved, "epochs_without_gain", 0, epochs);
  progress.mark_to_beat = number("mark_to_beat");
  progress.best_error = number("best_error");
  progress.final_epochs_left =
      saved_integer(saved, "final_epochs_left", RunProgress::not_final, epochs);

  // The limit on the epochs may change, as long as this run would have come to the same place.
  const bool was_final = progress.final_epochs_left != RunProgress::not_final;
  if (epochs > run.recipe.epochs || was_final != run.has_converged(progress)) {
    extend::fail("it ran for {} epochs under another limit than {}", epochs, run.recipe.epochs);
  }
  return progress;
}

nn::TrainingState state_of(TableRun& run) {
  const auto prepare = [&run](const TensorMap& saved) -> nn::Resumable::Commit {
    return [&run, progress = read_progress(run, saved)] { run.progress = progress; };
  };
  return {run.best,
          run.learner,
          run.average,
          *run.optimizer,
          {"steps", run.steps},
          {"table", nn::Resumable{[&run] { return save_progress(run); }, prepare}}};
}

}  // namespace
}  // namespace gradus::detail

namespace gradus::nn {

void TableTraining::save_checkpoint(const std::filesystem::path& path, Location where) const {
  const extend::Call call("save_checkpoint", where);
  Metadata metadata = detail::to_metadata(run_->study.schema);
  for (const auto& [name, value] : detail::settings_of(*run_)) {
    metadata.emplace(std::string(detail::setting_prefix) + name, value);
  }
  nn::save_checkpoint(detail::state_of(*run_), path, metadata);
}

void TableTraining::load_checkpoint(const std::filesystem::path& path, Location where) {
  const extend::Call call("load_checkpoint", where);
  const Metadata saved = list_tensors(path).metadata;
  for (const auto& [name, value] : detail::settings_of(*run_)) {
    const auto found = saved.find(std::string(detail::setting_prefix) + name);
    if (found == saved.end())
      extend::fail("\"{}\" is no checkpoint of training on a table", path.string());
    if (found->second == value) continue;
    if (name == "data")
      extend::fail("\"{}\" is from a run on other rows or columns", path.string());
    extend::fail("\"{}\" is from a run with the {} {}, not {}", path.string(), name,
                 detail::excerpt(found->second), detail::excerpt(value));
  }
  nn::load_checkpoint(detail::state_of(*run_), path);
}

}  // namespace gradus::nn
