// Max pooling in its commonest form, squares of 2 by 2 that lie side by side.
#pragma once

#include "kernels/pooling.hpp"

namespace gradus::detail::kernels {

inline bool pools_squares(const Pooling& settings, const View& x) {
  return settings.kernel == Pair{2, 2} && settings.stride == Pair{2, 2} &&
         settings.padding == Pair{0, 0} && settings.dilation == Pair{1, 1} && x.count > 0 &&
         settings.size == Pair{x.sizes[x.rank - 2] / 2, x.sizes[x.rank - 1] / 2};
}

// As max_pool, or with an `upstream` as max_pool_gradient.
void max_pool_squares(const View& x, const View* upstream, const View& out);

}  // namespace gradus::detail::kernels
