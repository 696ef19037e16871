// Adding rows of one array to rows of another, along a list of pairs such as a graph's edges.
#pragma once

#include "base/view.hpp"

namespace gradus::detail::kernels {

// out[targets[i]] += in[sources[i]] for each i in turn, or in[i] if `sources` is null. The arrays
// are f32 or f64, `out` is dense, and the indices have been checked. With `clears`, out starts as
// 0.
void add_rows(const View& in, const View* sources, const View& targets, const View& out,
              bool clears);

}  // namespace gradus::detail::kernels
