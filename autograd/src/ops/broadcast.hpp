// Repeating elements along axes, and its transpose, summing along them.
#pragma once

#include <gradus/tensor.hpp>

#include "graph/op.hpp"

namespace gradus::detail {

// Which axes a reduction combines, and which of those stay in the result with size 1.
struct Reduction {
  Axes axes;
  Axes kept;

  static Reduction from(Sizes attributes) { return {attributes[0], attributes[1]}; }

  [[nodiscard]] Reduction keeping_axes() const { return {axes, axes}; }
  [[nodiscard]] Layout result(DType dtype, Sizes dims) const;
  [[nodiscard]] Index length(Sizes dims) const;
};

Tensor sum_over(const Tensor& t, Reduction reduction);

// A view that repeats the result of `reduction` over the `shape` that was reduced.
Tensor spread(const Tensor& t, Reduction reduction, Sizes shape);

// The axes of `wide` along which `narrow` is repeated to fill it.
Axes broadcast_axes(Sizes wide, Sizes narrow);

// Undoes broadcasting: sums `t` down to `shape`.
Tensor sum_to(const Tensor& t, Sizes shape);

// `t` broadcast to `shape`, as a view.
Tensor expand_to(const Tensor& t, Sizes shape);

// A dense copy of `t`, converted and broadcast.
Tensor copy_as(const Tensor& t, DType dtype, Sizes shape);

// `t` itself if it has `dtype`, and else a converted copy.
Tensor cast(Tensor t, DType dtype);
inline Tensor as_floats(const Tensor& t) { return cast(t, floating(view_of(t).dtype)); }

// The ops of sum_over and of spread.
bool is_sum(const Op& op);
bool is_spread(const Op& op);

// The op of copy_as. Its attributes are the dtype and the shape.
const Op& conversion_op();
inline bool is_conversion(const Op& op) { return &op == &conversion_op(); }

}  // namespace gradus::detail
