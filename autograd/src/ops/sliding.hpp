// What convolution and pooling share: a signal as an image of height 1, and checks of the settings.
#pragma once

#include <gradus/tensor.hpp>

#include "kernels/convolution.hpp"

namespace gradus::detail {

// The user's tensor with `axes` spatial axes, 1 or 2.
class Images {
 public:
  Images(const Tensor& x, int axes);

  // A setting for the height and the width, each at least `least`. A signal's height gets `least`.
  [[nodiscard]] kernels::Pair setting(const char* name, const Integers& numbers, Index least) const;

  // How many windows fit along each axis. Fails if none does.
  [[nodiscard]] kernels::Pair windows(kernels::Pair kernel, kernels::Pair stride,
                                      kernels::Pair padding, kernels::Pair dilation,
                                      bool ceil_mode = false) const;

  // A result of rank 4, without the axes that the user's tensor lacks.
  [[nodiscard]] Tensor as_given(Tensor result) const;

  Shape given;
  int axes;
  Tensor tensor;  // [batch, channels, height, width], floating-point
  kernels::Pair size;
};

}  // namespace gradus::detail
