// The `m` with which formulas run on one plain number.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

namespace gradus::detail {

template <class T>
struct ScalarMath {
  using Element = T;
  using Value = T;
  static constexpr int lanes = 1;
  static constexpr T smallest_normal = std::numeric_limits<T>::min();

  template <class F>
  T operator()(F /*formula*/, auto... x) const {
    return F::value(*this, static_cast<T>(x)...);
  }

  static T load(const T* from) { return *from; }
  static void store(T x, T* to) { *to = x; }

  static T each(auto function, auto... x) { return function(x...); }
  static T each_where(bool is_hard, T usual, auto function, auto... x) {
    return is_hard ? function(x...) : usual;
  }
  static T where(bool condition, T a, T b) { return condition ? a : b; }
  static bool either(bool a, bool b) { return a || b; }
  static bool is_nan(T x) { return std::isnan(x); }
  static T abs(T x) { return std::signbit(x) ? -x : x; }
  static T exp(T x) { return std::exp(x); }
  static T log(T x) { return std::log(x); }
  static T log1p(T x) { return std::log1p(x); }
  static T expm1(T x) { return std::expm1(x); }
  static T floor(T x) { return std::is_integral_v<T> ? x : static_cast<T>(std::floor(x)); }
  static T round(T x) { return std::is_integral_v<T> ? x : static_cast<T>(std::nearbyint(x)); }
  static T sqrt(T x) { return std::sqrt(x); }
  static T pow(T x, T p) { return p == 2 ? x * x : p == 3 ? x * x * x : std::pow(x, p); }
  static T sin(T x) { return std::sin(x); }
  static T cos(T x) { return std::cos(x); }
  static T tanh(T x) { return std::tanh(x); }
};

}  // namespace gradus::detail
