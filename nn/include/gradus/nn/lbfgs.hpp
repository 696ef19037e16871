// L-BFGS: a quasi-Newton method, for a smooth loss that is the same at every evaluation.
#pragma once

#include <cstdint>
#include <functional>
#include <gradus/nn/optimizer.hpp>
#include <memory>
#include <optional>
#include <vector>

namespace gradus::nn {

/// How far L-BFGS goes in each direction: `lr` of the way, or to a point that is lower and flatter.
enum class LineSearch : std::uint8_t { none, strong_wolfe };

/// Options of `LBFGS`.
struct LBFGSOptions {
  double lr = 1;
  std::int64_t max_iter = 20;              ///< The most moves in one step.
  std::optional<std::int64_t> max_eval{};  ///< The budget of evaluations: 1.25 max_iter.
  double tolerance_grad = 1e-7;            ///< A step ends when no slope is steeper than this,
  double tolerance_change = 1e-9;          ///< or when the loss or the point moves by less.
  std::int64_t history_size = 100;         ///< The moves from which curvature is estimated.
  LineSearch line_search_fn = LineSearch::none;
};

/// Limited-memory BFGS. It branches on the loss, so its step cannot be compiled; its closure can.
class LBFGS : public Optimizer {
 public:
  explicit LBFGS(const std::vector<Tensor>& parameters, LBFGSOptions options = {},
                 Location where = Location::current());

  /// Makes up to `max_iter` moves, and returns the loss from before them. `closure` zeroes the
  /// gradients, computes the loss, calls `backward` and returns it. If it throws, the parameters
  /// and the optimizer are left as they were.
  Tensor step(const std::function<Tensor()>& closure, Location where = Location::current()) const;

  [[nodiscard]] std::optional<Resumable> history() const override;
  [[nodiscard]] std::vector<double> hyperparameters() const override;

 private:
  struct Memory;

  void update(std::size_t index, const Tensor& parameter, const Tensor& lr) const override;

  LBFGSOptions options_;
  std::shared_ptr<Memory> memory_;
};

}  // namespace gradus::nn
