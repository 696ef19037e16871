// The sum of the squares of an array's elements, in f64.
#pragma once

#include "base/view.hpp"

namespace gradus::detail::kernels {

// x is f32 or f64.
double square_sum(const View& x);

}  // namespace gradus::detail::kernels
