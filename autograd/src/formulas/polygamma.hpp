// The derivatives of the digamma function, in any floating-point type.
#pragma once

#include <array>
#include <cmath>
#include <limits>

namespace gradus::detail::special {

constexpr int highest_order = 169;  // the next factorial is too large for a double

constexpr int series_terms = 9;

// The Bernoulli number B(2k), for k from 1 to `series_terms`.
template <class Real = double>
constexpr Real bernoulli(int k) {
  constexpr std::array<Real, series_terms> numbers{
      Real{1} / 6,       Real{-1} / 30, Real{1} / 42,      Real{-1} / 30,    Real{5} / 66,
      Real{-691} / 2730, Real{7} / 6,   Real{-3617} / 510, Real{43867} / 798};
  return numbers[k - 1];
}

// For x > 0: step x up by the recurrence until the asymptotic series has converged.
template <class Real>
Real positive_polygamma(int n, Real x) {
  const auto inverse_power = [](Real base, int exponent) {
    Real power = 1;
    for (int i = 0; i < exponent; ++i) power /= base;
    return power;
  };
  // The function is (-1)^(n+1) n! times this total.
  Real total = 0;
  for (; x < static_cast<Real>(14 + 2 * n); x += 1) total += inverse_power(x, n + 1);
  Real tail = (n == 0 ? -std::log(x) : Real{1} / static_cast<Real>(n)) + 1 / (2 * x);
  Real factor = 1;  // (2k + n - 1)! / ((2k)! n! x^2k)
  for (int k = 1; k <= series_terms; ++k) {
    const Real rise =
        k == 1 ? static_cast<Real>(n + 1) : static_cast<Real>((2 * k + n - 1) * (2 * k + n - 2));
    factor *= rise / static_cast<Real>(2 * k * (2 * k - 1)) / x / x;
    tail += factor * bernoulli<Real>(k);
  }
  total += tail * inverse_power(x, n);
  for (int i = 2; i <= n; ++i) total *= static_cast<Real>(i);
  return n % 2 == 0 ? -total : total;
}

// `Real` is wider than the caller's type, to absorb the cancellation near the zeros.
template <class Real>
Real any_polygamma(Real order, Real x) {
  const Real infinity = std::numeric_limits<Real>::infinity();
  const Real nan = std::numeric_limits<Real>::quiet_NaN();
  if (!(order >= 0 && order <= highest_order) || std::isnan(x) || x == -infinity) return nan;
  const int n = static_cast<int>(order);
  if (x > 0) return positive_polygamma(n, x);
  if (x == std::floor(x)) return n % 2 == 1 ? infinity : x == 0 ? -1 / x : nan;
  // The reflection formula, differentiated n times. Its term in the cotangent has the period 1, so
  // that can be had from the same formula between 0 and 1.
  const Real fraction = x - std::round(x);
  const auto mirrored = [n](Real y) { return (n % 2 == 0 ? 1 : -1) * positive_polygamma(n, y); };
  const Real below = fraction > 0 ? fraction : 1 + fraction;
  const Real above = fraction > 0 ? 1 - fraction : -fraction;
  return mirrored(1 - x) - (mirrored(above) - positive_polygamma(n, below));
}

}  // namespace gradus::detail::special
