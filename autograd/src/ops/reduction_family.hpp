// The reductions that are not linear.
#pragma once

#include "ops/broadcast.hpp"

namespace gradus::detail {

Tensor max_over(const Tensor& t, Reduction reduction);
Tensor min_over(const Tensor& t, Reduction reduction);
Tensor prod_over(const Tensor& t, Reduction reduction);

// These two take one axis, or all.
Tensor argmax_over(const Tensor& t, Reduction reduction);
Tensor argmin_over(const Tensor& t, Reduction reduction);

}  // namespace gradus::detail
