// Epochs of minibatches, with validation and early stopping.
#include <cmath>
#include <gradus/extend.hpp>
#include <gradus/nn/fit.hpp>
#include <gradus/nn/lbfgs.hpp>
#include <gradus/nn/optimizers.hpp>

#include "checks.hpp"
#include "fit/progress.hpp"
#include "layers/temporary_mode.hpp"

namespace gradus::nn {
namespace {

// The mean over rows, from the means of batches of any size.
class MeanOverRows {
 public:
  void add(const Tensor& mean, const Batch& batch) {
    const auto rows = static_cast<double>(batch.input.shape()[0]);
    total_ += rows * mean.item();
    rows_ += rows;
  }
  [[nodiscard]] double value() const { return total_ / rows_; }

 private:
  double total_ = 0, rows_ = 0;
};

// The values of a model's parameters and buffers at one time. Nothing is copied until a write.
class SavedWeights {
 public:
  SavedWeights() = default;
  explicit SavedWeights(const Module& model) {
    for (const auto& members : {model.named_parameters(), model.named_buffers()}) {
      for (const NamedTensor& each : members) saved_.emplace_back(each.tensor, detach(each.tensor));
    }
  }

  void restore() const {
    for (const auto& [leaf, value] : saved_) leaf.assign(value);
  }

 private:
  std::vector<std::pair<Tensor, Tensor>> saved_;
};

Tensor one_number(const Objective& objective, const Tensor& input, const Tensor& target) {
  Tensor value = [&] {
    const extend::Callback callback;
    return objective(input, target);
  }();
  const extend::Call call("fit");
  if (value.numel() != 1) {
    extend::fail("a loss or a metric must be one number, but has the shape {}", value.shape());
  }
  return value;
}

// A function that trains on one batch, and returns its loss.
Objective training_step(const Optimizer& optimizer, const Objective& loss,
                        const FitOptions& options) {
  const auto maybe_compiled = [&](const auto& f) {
    return options.compile ? Objective(compile(f)) : Objective(f);
  };
  const auto sweep = [&](const Tensor& input, const Tensor& target) {
    optimizer.zero_grad();
    Tensor value = one_number(loss, input, target);
    value.backward();
    if (options.max_grad_norm) clip_grad_norm_(optimizer.parameters(), *options.max_grad_norm);
    return value;
  };
  if (const auto* lbfgs = dynamic_cast<const LBFGS*>(&optimizer)) {
    return [lbfgs, closure = maybe_compiled(sweep)](const Tensor& input, const Tensor& target) {
      return lbfgs->step([&] { return closure(input, target); });
    };
  }
  return maybe_compiled([&optimizer, sweep](const Tensor& input, const Tensor& target) {
    Tensor value = sweep(input, target);
    optimizer.step();
    return value;
  });
}

// Adds this epoch's measurements to `history`, and returns them as text.
std::string validate(const Module& model, const Objective& loss, const Objective& metric,
                     const DataLoader& batches, History& history) {
  const detail::TemporaryMode evaluating(model, false);
  const NoGrad no_grad;
  const auto measure = [&](const char* name, const Objective& objective,
                           std::vector<double>& list) {
    MeanOverRows mean;
    for (const Batch& batch : batches)
      mean.add(one_number(objective, batch.input, batch.target), batch);
    list.push_back(mean.value());
    return fmt::format("  {} {:.4f}", name, mean.value());
  };
  const std::string text = measure("validation", loss, history.validation_loss);
  return metric ? text + measure("metric", metric, history.metric) : text;
}

DataLoader batches_of(const char* name, const Batch& rows, DataLoaderOptions options,
                      Location where) {
  DataLoader batches(rows.input, rows.target, options, where);
  if (batches.size() == 0) extend::fail("the {} {} make no batch", name, rows.input.shape());
  return batches;
}

}  // namespace

History fit(const Module& model, const Optimizer& optimizer, const Objective& loss,
            const Batch& data, const FitOptions& options, Location where) {
  const extend::Call call("fit", where);
  if (!loss) extend::fail("the loss is empty");
  detail::require_at_least("epochs", options.epochs, 0);
  detail::require_at_least("patience", options.patience.value_or(1), 1);
  const DataLoader batches =
      batches_of("inputs", data, {options.batch_size, options.shuffle, options.drop_last}, where);
  std::optional<DataLoader> validation;
  if (options.validation.input.defined() || options.validation.target.defined()) {
    validation = batches_of("validation inputs", options.validation, {options.batch_size}, where);
  } else if (options.patience || options.metric) {
    extend::fail("patience and metric need rows in validation");
  }

  const detail::TemporaryMode training(model, true);
  const Objective step = training_step(optimizer, loss, options);
  History history;
  SavedWeights best;
  for (std::int64_t epoch = 0; epoch < options.epochs; ++epoch) {
    detail::ProgressLine progress(epoch + 1, options.epochs, batches.size());
    MeanOverRows mean;
    for (const Batch& batch : batches) {
      mean.add(step(batch.input, batch.target), batch);
      if (!std::isfinite(mean.value())) {
        best.restore();
        extend::fail(
            "the loss became {} in epoch {}. Look for NaN in the data, lower the learning rate, or "
            "set max_grad_norm",
            mean.value(), epoch + 1);
      }
      if (options.progress) progress.advance(mean.value());
    }
    history.loss.push_back(mean.value());
    const std::string remarks =
        validation ? validate(model, loss, options.metric, *validation, history) : "";
    if (options.progress) progress.finish(mean.value(), remarks);
    if (options.schedule) options.schedule->step();
    if (!validation) continue;

    const std::vector<double>& losses = history.validation_loss;
    if (history.best_epoch < 0 ? !std::isnan(losses.back())
                               : losses.back() < losses[history.best_epoch]) {
      history.best_epoch = epoch;
      if (options.patience) best = SavedWeights(model);
    }
    if (options.patience && epoch - history.best_epoch >= *options.patience) break;
  }
  best.restore();
  if (options.progress && options.patience && history.best_epoch >= 0) {
    fmt::print("kept the weights of epoch {}\n", history.best_epoch + 1);
  }
  return history;
}

}  // namespace gradus::nn
