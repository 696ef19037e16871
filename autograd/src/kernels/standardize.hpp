// Giving each row of an f32 or f64 array a mean of 0 and a variance of 1.
#pragma once

#include "base/view.hpp"

namespace gradus::detail::kernels {

// The function (x - mean) / sqrt(variance + eps) * weight + bias along the last axis of x.
struct Standardization {
  // The gradients of the weight and the bias come as one pair of sums for each so many rows.
  static constexpr Index rows_per_sum = 32;

  const View& x;
  double eps;
  const View* weight = nullptr;  // both or neither
  const View* bias = nullptr;
};

// Writes its value, or with an `upstream` the gradient of x and after that any pairs of sums.
void standardize(const Standardization& function, const View* upstream, const View& out);

}  // namespace gradus::detail::kernels
