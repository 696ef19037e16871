// Epochs of minibatches, with validation, early stopping and checkpoints.
#include <cmath>
#include <gradus/create.hpp>
#include <gradus/extend.hpp>
#include <gradus/io/checkpoint.hpp>
#include <gradus/nn/fit.hpp>
#include <gradus/nn/ranks.hpp>

#include "checks.hpp"
#include "fit/progress.hpp"
#include "fit/record.hpp"
#include "fit/settings.hpp"
#include "fit/step.hpp"
#include "io/training_state.hpp"
#include "layers/temporary_mode.hpp"

namespace gradus::nn {
namespace {

DataLoader batches_of(const char* name, const Batch& rows, DataLoaderOptions options,
                      Location where) {
  DataLoader batches(rows.input, rows.target, options, where);
  if (batches.size() == 0) extend::fail("the {} {} make no batch", name, rows.input.shape());
  return batches;
}

// One call of `fit`.
class Fitting {
 public:
  Fitting(const Module& model, const Optimizer& optimizer, const Objective& loss, const Batch& data,
          const FitOptions& options, Location where)
      : model_(model),
        loss_(loss),
        data_(data),
        options_(options),
        world_(options.world),
        batches_(batches_of("inputs", data,
                            {options.batch_size, options.shuffle, options.drop_last, world_},
                            where)),
        step_(detail::training_step(model, optimizer, loss, options)),
        weights_(model.named_parameters()) {
    std::ranges::copy(model.named_buffers(), std::back_inserter(weights_));
    if (!options.checkpoint.empty()) {
      const Resumable record =
          detail::with_settings(record_.resumable(weights_), model, optimizer, data, options);
      state_ = {model, optimizer, batches_, {"fit", record}};
      if (options.schedule) state_.emplace_back(*options.schedule);
    }
    if (options.validation.input.defined() || options.validation.target.defined()) {
      validation_ = batches_of("validation inputs", options.validation,
                               {.batch_size = options.batch_size, .world = world_}, where);
    } else if (options.patience || options.metric) {
      extend::fail("patience and metric need rows in validation");
    }
  }

  History run() {
    const detail::TemporaryMode training(model_, true);
    if (!options_.checkpoint.empty()) start_from_checkpoint();
    if (world_ != nullptr) world_->broadcast(model_);
    History& history = record_.history;
    while (batches_.epoch() < options_.epochs && !has_lost_patience() && !history.stopped) {
      run_epoch();
      save();
    }
    if (options_.patience) record_.best.restore();
    if (world_ != nullptr) world_->broadcast(model_);
    if (speaks() && options_.patience && history.best_epoch >= 0) {
      fmt::print("kept the weights of epoch {}\n", history.best_epoch + 1);
    }
    return history;
  }

 private:
  [[nodiscard]] bool is_first_rank() const { return world_ == nullptr || world_->rank() == 0; }
  [[nodiscard]] bool speaks() const { return options_.progress && is_first_rank(); }

  [[nodiscard]] double sum_over_ranks(double value) const {
    return world_ != nullptr ? world_->sum(Tensor(value)).item() : value;
  }

  [[nodiscard]] bool has_lost_patience() const {
    const History& history = record_.history;
    return options_.patience &&
           std::ssize(history.validation_loss) - 1 - history.best_epoch >= *options_.patience;
  }

  // A first save finds out about a path that cannot be written, before any work depends on it.
  void start_from_checkpoint() {
    std::error_code ignored;
    const bool resumes =
        options_.resume != false && std::filesystem::exists(options_.checkpoint, ignored);
    if (world_ != nullptr)
      world_->require_same(resumes ? "finds a checkpoint" : "finds no checkpoint");
    if (!resumes) return save();
    if (!options_.resume) {
      extend::fail(
          "the checkpoint {} exists. Set .resume = true to go on from it, or false to replace it",
          options_.checkpoint.string());
    }
    load_if_same_loss();
    if (speaks()) {
      fmt::print("going on from {}, with {} of {} epochs done\n", options_.checkpoint.string(),
                 batches_.epoch(), options_.epochs);
    }
  }

  // Only the loaded weights can show whether the loss is the same.
  void load_if_same_loss() {
    TensorMap before = detail::tensors_of(state_);
    load_checkpoint(state_, options_.checkpoint);
    const detail::LossSample then = record_.sample;
    if (then.rows == 0 || !options_.compile) return;
    const auto now = detail::LossSample::take(model_, loss_, data_, then.rows, world_);
    if (!now.differs_from(then)) return;
    detail::restore_state(state_, std::move(before), "the run could not be put back");
    detail::refuse_other_run(
        fmt::format("loss, which gave {:.6g} where this one gives {:.6g}", then.value, now.value));
  }

  // A loss that is not compiled may have side effects, so it is called only to train or validate.
  void sample_loss() {
    const int ranks = world_ != nullptr ? world_->size() : 1;
    const std::int64_t rows =
        (std::min(options_.batch_size, data_.input.shape()[0]) + ranks - 1) / ranks;
    record_.sample = options_.compile ? detail::LossSample::take(model_, loss_, data_, rows, world_)
                                      : detail::LossSample();
  }

  void save() {
    if (options_.checkpoint.empty()) return;
    sample_loss();
    if (is_first_rank()) save_checkpoint(state_, options_.checkpoint, options_.metadata);
  }

  void run_epoch() {
    const std::int64_t epoch = batches_.epoch() + 1;
    detail::ProgressLine progress(epoch, options_.epochs, batches_.size());
    detail::MeanOverRows& mean = record_.epoch_loss;
    for (auto at = batches_.begin(); at != DataLoader::end(); ++at) {
      const Batch batch = *at;
      const double loss = step_(batch.input, batch.target).item();
      if (!std::isfinite(loss)) {
        record_.best.restore();
        extend::fail(
            "the loss or a gradient became {} in epoch {}, and that step was not taken. Look for "
            "NaN in the data, lower the learning rate, or set max_grad_norm",
            loss, epoch);
      }
      mean.add(loss, static_cast<double>(at.rows()));
      if (speaks()) progress.advance(at.index + 1, mean.value());
      record_.history.stopped = options_.stop && sum_over_ranks(options_.stop() ? 1 : 0) > 0;
      if (record_.history.stopped)
        return speaks() ? progress.finish(mean.value(), "  stopped") : void();
      if (options_.checkpoint_every && (at.index + 1) % *options_.checkpoint_every == 0) save();
    }
    record_.history.loss.push_back(std::exchange(mean, {}).value());
    const std::string remarks = validation_ ? validate(*validation_) : "";
    if (speaks()) progress.finish(record_.history.loss.back(), remarks);
    if (options_.schedule) options_.schedule->step();
  }

  // Adds this epoch's measurements to the history, and returns them as text.
  std::string validate(const DataLoader& batches) {
    // Each rank has kept running statistics of its own.
    if (world_ != nullptr) world_->broadcast(model_);
    const detail::TemporaryMode evaluating(model_, false);
    History& history = record_.history;
    std::vector<double>& losses = history.validation_loss;
    losses.push_back(mean_over(batches, loss_));
    if (history.best_epoch < 0 ? !std::isnan(losses.back())
                               : losses.back() < losses[history.best_epoch]) {
      history.best_epoch = std::ssize(losses) - 1;
      if (options_.patience) record_.best = detail::Snapshot(weights_);
    }
    std::string text = fmt::format("  validation {:.4f}", losses.back());
    if (!options_.metric) return text;
    history.metric.push_back(mean_over(batches, options_.metric));
    return text + fmt::format("  metric {:.4f}", history.metric.back());
  }

  [[nodiscard]] double mean_over(const DataLoader& batches, const Objective& objective) const {
    const NoGrad no_grad;
    detail::MeanOverRows mean;
    for (const auto& [input, target] : batches) {
      const auto rows = static_cast<double>(input.shape()[0]);
      if (rows > 0) mean.add(detail::one_number(objective, input, target).item(), rows);
    }
    return sum_over_ranks(mean.total) / sum_over_ranks(mean.rows);
  }

  const Module& model_;
  const Objective& loss_;
  const Batch& data_;
  const FitOptions& options_;
  const Ranks* world_;
  DataLoader batches_;
  std::optional<DataLoader> validation_;
  Objective step_;
  std::vector<NamedTensor> weights_;
  detail::FitRecord record_;
  TrainingState state_;
};

}  // namespace

History fit(const Module& model, const Optimizer& optimizer, const Objective& loss,
            const Batch& data, const FitOptions& options, Location where) {
  const extend::Call call("fit", where);
  if (!loss) extend::fail("the loss is empty");
  detail::require_at_least("epochs", options.epochs, 0);
  detail::require_at_least("patience", options.patience.value_or(1), 1);
  detail::require_at_least("checkpoint_every", options.checkpoint_every.value_or(1), 1);
  if (options.checkpoint_every && options.checkpoint.empty()) {
    extend::fail("checkpoint_every needs a path in checkpoint");
  }
  return Fitting(model, optimizer, loss, data, options, where).run();
}

}  // namespace gradus::nn
