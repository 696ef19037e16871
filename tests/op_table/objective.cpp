// Runs an example on variables, and collects its gradients.
#include "op_table/objective.hpp"

#include <algorithm>

namespace gradus::test {

Objective::Objective(const Example& example) : call_(example.call), inputs_(example.inputs) {
  const Shape shape = call_(to_tensors(inputs_, sample(inputs_, f64), f64)).shape();
  // Both signs, but lopsided, so that the sum over a broadcast axis does not cancel.
  inputs_.emplace_back(Integers(shape.begin(), shape.end()), Domain{-1, 2});
  point_ = sample(inputs_, f64);
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (inputs_[i].domain.is_free()) free_.push_back(i);
  }
}

Arrays Objective::direction(const Positions& moved) const {
  std::vector<Input> steps = inputs_;
  for (Input& step : steps) step.domain = {0.5, 1, Spread::either_sign};
  Arrays arrays = sample(steps, f64, 1);
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (std::ranges::count(moved, i) == 0) std::ranges::fill(arrays[i].values, 0);
  }
  return arrays;
}

Tensors Objective::leaves(const Arrays& point, DType dtype, const Positions& tracked) const {
  Tensors tensors = to_tensors(inputs_, point, dtype);
  for (const std::size_t i : tracked) tensors[i] = variable(tensors[i]);
  return tensors;
}

Objective::Run Objective::run(const Tensors& leaves, const Conditions& conditions) const {
  const Tensors inputs = conditions.laid_out(leaves);
  const Tensor result = call_({inputs.begin(), inputs.end() - 1});
  return {result, inputs.back().to(result.dtype())};
}

Tensors Objective::gradients_of(const Tensor& y, const Tensors& leaves) const {
  Tensors wanted;
  for (const std::size_t i : free_) wanted.push_back(leaves[i]);
  const Tensors found = grad(y, wanted);
  Tensors spread(leaves.size());
  for (std::size_t i = 0; i < free_.size(); ++i) spread[free_[i]] = found[i];
  return spread;
}

Tensors Objective::gradients(const Tensors& leaves, const Conditions& conditions) const {
  const auto [result, upstream] = run(leaves, conditions);
  return gradients_of(sum(result * upstream), leaves);
}

Arrays Objective::gradient_arrays(const Arrays& point) const {
  Arrays arrays;
  for (const Tensor& gradient : gradients(leaves(point, f64, free_))) {
    arrays.push_back(gradient.defined() ? to_array(gradient) : Array());
  }
  return arrays;
}

}  // namespace gradus::test
