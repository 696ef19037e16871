// What a run of `fit` has measured and kept so far, which its checkpoints hold too.
#pragma once

#include <gradus/nn/fit.hpp>
#include <gradus/nn/resumable.hpp>
#include <vector>

#include "fit/loss_sample.hpp"

namespace gradus::detail {

// The mean over rows, from the means of batches of any size.
struct MeanOverRows {
  void add(double mean, double count) {
    total += count * mean;
    rows += count;
  }
  [[nodiscard]] double value() const { return total / rows; }

  double total = 0, rows = 0;
};

// The values of some variables and buffers at one time. Nothing is copied until a write.
struct Snapshot {
  Snapshot() = default;
  explicit Snapshot(std::vector<nn::NamedTensor> watched);

  void restore() const;

  // The same in Tensor ops, which a compiled step fuses into its updates.
  void restore_unless(const Tensor& is_fine) const;

  std::vector<nn::NamedTensor> leaves;
  std::vector<Tensor> values;
};

struct FitRecord {
  // For a checkpoint. `weights` are the model's parameters and buffers.
  nn::Resumable resumable(const std::vector<nn::NamedTensor>& weights);

  nn::History history;
  MeanOverRows epoch_loss;  // of the epoch under way
  Snapshot best;            // empty without patience
  LossSample sample;        // at the weights of the latest checkpoint
};

}  // namespace gradus::detail
