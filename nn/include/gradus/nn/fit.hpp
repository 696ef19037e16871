// The usual training loop, for those who would rather not write it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <gradus/nn/data.hpp>
#include <gradus/nn/module.hpp>
#include <gradus/nn/schedules.hpp>
#include <optional>
#include <vector>

namespace gradus::nn {

/// One number from a batch: a mean over its rows, such as a loss or an accuracy.
using Objective = std::function<Tensor(const Tensor& input, const Tensor& target)>;

/// Options of `fit`.
struct FitOptions {
  std::int64_t epochs = 10;
  std::int64_t batch_size = 32;
  bool shuffle = true;
  bool drop_last = false;  ///< Leave out a last batch that is smaller than the others.
  Batch validation{};      ///< Rows on which the loss is measured after each epoch, in eval mode.
  Objective metric{};      ///< Measured on them too.

  /// Stops once so many epochs in a row have not lowered the validation loss. With it, the model
  /// ends with the parameters and buffers of its best epoch.
  std::optional<std::int64_t> patience{};

  std::optional<LRScheduler> schedule{};  ///< Stepped after each epoch.
  std::optional<double> max_grad_norm{};  ///< For `clip_grad_norm_`, before each step.
  bool compile = true;   ///< Turn it off for a loss that reads values or has side effects in C++.
  bool progress = true;  ///< Prints a line for each epoch.

  /// A file that is saved after each epoch.
  std::filesystem::path checkpoint{};
  std::optional<std::int64_t> checkpoint_every{};  ///< Saves after every so many steps too.

  /// If that file is there already: true goes on from it, with the same bits as an unbroken run,
  /// and false replaces it. Saying neither is then an error.
  std::optional<bool> resume{};
  Metadata metadata{};  ///< For the checkpoint to carry.

  /// Is asked after each step. If it says yes, `fit` saves the checkpoint and returns.
  std::function<bool()> stop{};

  /// Trains on several processes: each takes a share of every batch, and rank 0 prints and saves.
  const Ranks* world = nullptr;
};

/// What `fit` measured in each epoch. The validation's lists are empty if there was none.
struct History {
  std::vector<double> loss;  ///< The mean over the epoch's rows, each as it was trained on.
  std::vector<double> validation_loss, metric;
  std::int64_t best_epoch = -1;  ///< The index of the lowest validation loss.
  bool stopped = false;          ///< Whether `stop` ended the run.
};

/// Trains `model` on minibatches of `data`, with a step of `optimizer` against each one's `loss`:
///
///     auto loss = [&](auto input, auto target) { return nn::mse_loss(model(input), target); };
///     nn::fit(model, optimizer, loss, {x, y});
///
/// The model is in training mode meanwhile, and gets its own modes back. A loss or a gradient that
/// is not finite is an error, and its step is not taken.
History fit(const Module& model, const Optimizer& optimizer, const Objective& loss,
            const Batch& data, const FitOptions& options = {},
            Location where = Location::current());

}  // namespace gradus::nn
