// Schedules: learning rates that follow the number of steps taken.
#pragma once

#include <cstdint>
#include <functional>
#include <gradus/nn/optimizer.hpp>
#include <vector>

namespace gradus::nn {

/// Sets the rate of each group of an optimizer, when it is made and at each `step()`. It is a
/// handle, and its count is a buffer, so `step()` may be part of a compiled function.
class LRScheduler {
 public:
  /// The rate after `steps` steps of a group that was given the rate `initial`. Both are f64
  /// scalars.
  using Rule = std::function<Tensor(const Tensor& steps, const Tensor& initial)>;

  LRScheduler(const Optimizer& optimizer, Rule rule, Location where = Location::current());

  /// Moves on by one: call it after each epoch, or after each step of the optimizer.
  void step(Location where = Location::current()) const;

  /// The buffer that counts the calls of `step()`.
  [[nodiscard]] const Tensor& steps() const { return steps_; }
  [[nodiscard]] const Rule& rule() const { return rule_; }

 private:
  void move_to(const Tensor& steps) const;

  std::vector<Optimizer::Rate> rates_;
  Rule rule_;
  Tensor steps_;
};

/// Multiplies the rate by `gamma` every `step_size` steps.
struct StepLR : LRScheduler {
  StepLR(const Optimizer& optimizer, Integer step_size, double gamma = 0.1,
         Location where = Location::current());
};

/// Lowers the rate along half a cosine, to `eta_min` at step `t_max`. After that it rises again.
struct CosineAnnealingLR : LRScheduler {
  CosineAnnealingLR(const Optimizer& optimizer, Integer t_max, double eta_min = 0,
                    Location where = Location::current());
};

/// Options of `LinearLR`.
struct LinearLROptions {
  double start_factor = 1.0 / 3;
  double end_factor = 1;
  std::int64_t total_iters = 5;
};

/// A warm-up: scales the rate by a factor that moves evenly to `end_factor`, and stays there.
struct LinearLR : LRScheduler {
  explicit LinearLR(const Optimizer& optimizer, LinearLROptions options = {},
                    Location where = Location::current());
};

/// Follows each of `schedulers` in turn, from its own start. The next takes over at each milestone.
struct SequentialLR : LRScheduler {
  SequentialLR(const Optimizer& optimizer, const std::vector<LRScheduler>& schedulers,
               const std::vector<std::int64_t>& milestones, Location where = Location::current());
};

}  // namespace gradus::nn
