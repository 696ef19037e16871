// The two ways in which apply() computes a value.
#pragma once

#include "graph/make_node.hpp"
#include "graph/op.hpp"

namespace gradus::detail {

// Applies the op's shape rule, and then its kernel. The result has room for its edges if `tracked`.
Tensor compute_array(const Op& op, Inputs inputs, Sizes attributes, bool tracked);

// As compute_array, with no kernel and no allocation but the node's.
[[gnu::always_inline]] inline Tensor compute_scalar(const Op& op, Inputs inputs) {
  std::array<double, ScalarRule::most_inputs> numbers{};
  DType dtype = f32;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    numbers[i] = inputs[i]->scalar();
    dtype = std::max(dtype, inputs[i]->value.dtype);
  }
  const double number =
      dtype == f64 ? op.scalar[1].value(numbers.data()) : op.scalar[0].value(numbers.data());
  Tensor result = make_scalar(number, dtype, &op, inputs.size());
  Access::node(result)->of_scalars = true;
  return result;
}

}  // namespace gradus::detail
