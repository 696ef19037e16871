// What backward() and grad() have in common.
#pragma once

#include <gradus/tensor.hpp>

namespace gradus::detail {

// Fails unless a gradient can start at `y`.
void require_tracked(const Tensor& y);

// dy/dy, for a `y` of one element. `way_out` ends the message for any other.
Tensor unit_upstream(const Tensor& y, const char* way_out);

}  // namespace gradus::detail
