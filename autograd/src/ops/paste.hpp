// Replacing a box within a tensor.
#pragma once

#include "ops/views.hpp"

namespace gradus::detail {

// `background`, with `patch` broadcast into the part that the windows select one after another.
// Both have the same dtype.
Tensor paste(const Tensor& background, const Tensor& patch, std::span<const Window> windows);

}  // namespace gradus::detail
