// The matrix product.
#pragma once

#include "base/view.hpp"

namespace gradus::detail::kernels {

// out = a b + bias, or out += a b. The operands have out's dtype, any strides, and leading axes
// that broadcast to out's. `out` is dense, and `bias`, if not null, is a vector.
void matmul(const View& a, const View& b, const View* bias, const View& out, bool accumulate);

}  // namespace gradus::detail::kernels
