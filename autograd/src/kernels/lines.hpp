// Kernels that walk along one axis in order. Each `out` is dense.
#pragma once

#include "base/view.hpp"

namespace gradus::detail::kernels {

// Running sums, from the front or from the back.
void cumsum(const View& in, Index axis, bool from_back, const View& out);

// The positions of as many of the first entries in sorted order as `out` has room for.
void argsort(const View& in, Index axis, bool descending, const View& out);

}  // namespace gradus::detail::kernels
