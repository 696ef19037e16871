// One run of training on a table: what is fixed at its start, and what changes.
#pragma once

#include <gradus/create.hpp>
#include <gradus/nn/optimizer.hpp>

#include "table/study.hpp"

namespace gradus::detail {

// The options, with every choice made.
struct Recipe {
  std::vector<std::int64_t> layers;
  std::string optimizer;
  double lr;
  std::int64_t batch_size, epochs;
  bool ends_on_all_rows;  // since a small table cannot spare those that were held out
  double weight_decay = 0;
  std::int64_t patience = 0;  // in epochs
  double memory = 0;          // the number of steps over which the weights are averaged
};

// The part of a run's state that is not weights.
struct RunProgress {
  static constexpr std::int64_t not_final = -1;

  nn::History history;
  Tensor order = arange(0);  // of the rows in this epoch
  std::int64_t batch = 0;    // the next one of this epoch
  double loss_sum = 0;       // of those before it
  std::int64_t epochs_without_gain = 0;
  double mark_to_beat = std::numeric_limits<double>::infinity();
  double best_error = std::numeric_limits<double>::infinity();
  std::int64_t final_epochs_left = not_final;
};

// It trains until the held-out rows show no more gain, and goes back to its best epoch. Then, in
// its final epochs, it may learn from those rows too.
struct TableRun {
  TableRun(const Table& table, const Column& target, const nn::TableOptions& options);
  TableRun(const TableRun&) = delete;
  TableRun& operator=(const TableRun&) = delete;

  [[nodiscard]] bool is_final() const {
    return progress.final_epochs_left != RunProgress::not_final;
  }
  [[nodiscard]] bool has_converged(const RunProgress& reached) const;
  [[nodiscard]] std::int64_t final_epochs() const;

  // The outputs of `network` for the rows that were held out.
  [[nodiscard]] Tensor validation_outputs(const nn::MLP& network) const;

  [[nodiscard]] Tensor train_on(const Tensor& rows) const;
  void judge_epoch();
  void begin_final_epochs();
  void require_stable(double measured) const;

  std::string title;
  std::uint64_t seed;
  Study study;
  Recipe recipe;
  nn::Batch all, training, validation;  // the last two are parts of the first
  std::string digest;                   // of them all, once a checkpoint has needed it

  nn::MLP learner;  // what the optimizer moves
  nn::MLP average;  // its running average, which is steadier, and is what gets judged
  nn::MLP best;     // the average at its best epoch
  std::unique_ptr<nn::Optimizer> optimizer;
  Tensor steps;  // a buffer that counts them
  RunProgress progress;

  std::function<Tensor(const Tensor&)> step;  // `train_on`, compiled
};

}  // namespace gradus::detail
