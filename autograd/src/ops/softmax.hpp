// The reductions that sum exponentials.
#pragma once

#include "ops/broadcast.hpp"

namespace gradus::detail {

// These two take one axis, and keep it.
Tensor softmax_over(const Tensor& t, Reduction reduction);
Tensor log_softmax_over(const Tensor& t, Reduction reduction);

Tensor logsumexp_over(const Tensor& t, Reduction reduction);

}  // namespace gradus::detail
