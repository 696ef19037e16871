// The gamma function's logarithm and its derivatives.
#include "formulas/special_functions.hpp"

#include <cmath>

namespace gradus::detail::special {

float log_gamma(float x) { return static_cast<float>(log_gamma(double{x})); }

double log_gamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

float polygamma(float n, float x) { return static_cast<float>(any_polygamma<double>(n, x)); }
double polygamma(double n, double x) {
  return static_cast<double>(any_polygamma<long double>(n, x));
}

}  // namespace gradus::detail::special
