// What the GPU has in place of formulas/special_functions.hpp. As templates, these are compiled
// only into the kernels that call them.
#pragma once

#include "formulas/polygamma.hpp"

namespace gradus::detail::special {

template <class T>
T log_gamma(T x) {
  return ::lgamma(double{x});
}

template <class T>
__noinline__ T polygamma(T n, T x) {
  return any_polygamma<double>(n, x);
}

}  // namespace gradus::detail::special
