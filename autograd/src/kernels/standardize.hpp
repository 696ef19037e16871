// Giving each run along the last axis a mean of 0 and a variance of 1.
#pragma once

#include "base/view.hpp"

namespace gradus::detail::kernels {

// Writes (x - mean) / sqrt(variance + eps), or with an `upstream` the gradient of x.
void standardize(const View& x, double eps, const View* upstream, const View& out);

}  // namespace gradus::detail::kernels
