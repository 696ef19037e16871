// An example as a scalar to differentiate: sum(upstream * op(inputs)).
#pragma once

#include <cstddef>
#include <vector>

#include "op_table/trial.hpp"

namespace gradus::test {

/// The upstream counts as one more input, the last, so that a second derivative also tries the
/// backward rule's derivative by its upstream.
class Objective {
 public:
  using Positions = std::vector<std::size_t>;

  struct Run {
    Tensor result;
    Tensor upstream;
  };

  explicit Objective(const Example& example);

  /// Seeded values of the inputs.
  [[nodiscard]] const Arrays& point() const { return point_; }

  /// The inputs that have a derivative, with the upstream and without it.
  [[nodiscard]] const Positions& free_inputs() const { return free_; }
  [[nodiscard]] Positions operands() const { return {free_.begin(), free_.end() - 1}; }

  /// A random step for each element of the inputs in `moved`, none of them small, and otherwise 0.
  [[nodiscard]] Arrays direction(const Positions& moved) const;

  /// The inputs as tensors, of which those in `tracked` are variables.
  [[nodiscard]] Tensors leaves(const Arrays& point, DType dtype, const Positions& tracked) const;

  [[nodiscard]] Run run(const Tensors& leaves, const Conditions& conditions = {}) const;

  /// `grad` of `y`, or of the objective, by each free input. The others get an undefined tensor.
  [[nodiscard]] Tensors gradients_of(const Tensor& y, const Tensors& leaves) const;
  [[nodiscard]] Tensors gradients(const Tensors& leaves, const Conditions& conditions = {}) const;

  /// The gradients in f64, on contiguous inputs and one target.
  [[nodiscard]] Arrays gradient_arrays(const Arrays& point) const;

 private:
  std::function<Tensor(const Tensors&)> call_;
  std::vector<Input> inputs_;
  Arrays point_;
  Positions free_;
};

}  // namespace gradus::test
