// The forms of max pooling that run on whole vectors.
#pragma once

#include "kernels/pooling.hpp"

namespace gradus::detail::kernels {

// The commonest is squares of 2 by 2 that lie side by side.
inline bool pools_squares(const Pooling& settings, const View& x) {
  return settings.kernel == Pair{2, 2} && settings.stride == Pair{2, 2} &&
         settings.padding == Pair{0, 0} && settings.dilation == Pair{1, 1} && x.count > 0 &&
         settings.size == Pair{x.sizes[x.rank - 2] / 2, x.sizes[x.rank - 1] / 2};
}

// As max_pool, or with an `upstream` as max_pool_gradient.
void max_pool_squares(const View& x, const View* upstream, const View& out);

// Where rows are long, it pays to try a window at every column, and keep those that the stride
// hits.
inline bool pools_long_rows(const Pooling& settings, const View& x) {
  return x.sizes[x.rank - 1] >= 16 && !settings.is_adaptive() && settings.stride[1] <= 4 &&
         x.count > 0;
}

// As max_pool.
void max_pool_long_rows(const Pooling& settings, const View& x, const View& out);

}  // namespace gradus::detail::kernels
