// The derivatives of the digamma function, in any floating-point type.
#pragma once

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

namespace gradus::detail::special {

constexpr int highest_order = 169;  // the next factorial is too large for a double

// Derivative number n of cot, given cot. Each is a polynomial in cot, since cot' = -(1 + cot²).
template <class Real>
Real cotangent_derivative(int n, Real cotangent) {
  std::array<Real, highest_order + 3> terms{0, 1};
  for (int order = 0; order < n; ++order) {
    // The powers are all even or all odd, so each pass writes only places that it does not read.
    for (int power = 1 + order % 2; power <= order + 1; power += 2) {
      const Real slope = static_cast<Real>(power) * terms[power];
      terms[power - 1] -= slope;
      terms[power + 1] -= slope;
      terms[power] = 0;
    }
    if (order % 2 == 1) terms[0] = 0;
  }
  Real total = 0;
  for (int power = n + 1; power >= 0; --power) total = total * cotangent + terms[power];
  return total;
}

// For x > 0: step x up by the recurrence until the asymptotic series has converged.
template <class Real>
Real positive_polygamma(int n, Real x) {
  constexpr std::array<std::array<Real, 2>, 9> bernoulli{{{1, 6},
                                                          {-1, 30},
                                                          {1, 42},
                                                          {-1, 30},
                                                          {5, 66},
                                                          {-691, 2730},
                                                          {7, 6},
                                                          {-3617, 510},
                                                          {43867, 798}}};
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
  for (int k = 1; k <= static_cast<int>(bernoulli.size()); ++k) {
    const Real rise =
        k == 1 ? static_cast<Real>(n + 1) : static_cast<Real>((2 * k + n - 1) * (2 * k + n - 2));
    factor *= rise / static_cast<Real>(2 * k * (2 * k - 1)) / x / x;
    tail += factor * bernoulli[k - 1][0] / bernoulli[k - 1][1];
  }
  total += tail * inverse_power(x, n);
  for (int i = 2; i <= n; ++i) total *= static_cast<Real>(i);
  return n % 2 == 0 ? -total : total;
}

// `Real` is wider than the caller's type, to absorb the cancellation near the zeros.
template <class Real>
Real any_polygamma(Real order, Real x) {
  const Real pi = std::numbers::pi_v<Real>;
  const Real infinity = std::numeric_limits<Real>::infinity();
  const Real nan = std::numeric_limits<Real>::quiet_NaN();
  if (!(order >= 0 && order <= highest_order) || std::isnan(x) || x == -infinity) return nan;
  const int n = static_cast<int>(order);
  if (x > 0) return positive_polygamma(n, x);
  if (x == std::floor(x)) return n % 2 == 1 ? infinity : x == 0 ? -1 / x : nan;
  // The reflection formula, differentiated n times.
  const Real fraction = x - std::round(x);
  const Real cotangent = std::abs(fraction) == Real{0.5} ? 0 : 1 / std::tan(pi * fraction);
  const Real mirrored = positive_polygamma(n, 1 - x);
  return (n % 2 == 0 ? mirrored : -mirrored) -
         std::pow(pi, static_cast<Real>(n + 1)) * cotangent_derivative(n, cotangent);
}

}  // namespace gradus::detail::special
