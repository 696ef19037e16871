// The little of the standard library that the formulas use. NVRTC has none, and each of its headers
// stands for this one.
#pragma once

namespace std {

using size_t = decltype(sizeof 0);
using uint8_t = unsigned char;
using int64_t = long long;
using uint64_t = unsigned long long;

template <class A, class B>
constexpr bool is_same_v = false;
template <class A>
constexpr bool is_same_v<A, A> = true;
template <class A, class B>
concept same_as = is_same_v<const A, const B>;
template <class T>
concept floating_point = same_as<T, float> || same_as<T, double>;
template <class T>
concept integral =
    same_as<T, bool> || same_as<T, uint8_t> || same_as<T, int> || same_as<T, int64_t>;
template <class T>
constexpr bool is_integral_v = integral<T>;
template <class T>
constexpr bool is_arithmetic_v = integral<T> || floating_point<T>;

template <size_t... i>
struct index_sequence {};
template <size_t n, size_t... i>
constexpr auto count_up() {
  if constexpr (n == 0) {
    return index_sequence<i...>();
  } else {
    return count_up<n - 1, n - 1, i...>();
  }
}
template <size_t n>
using make_index_sequence = decltype(count_up<n>());

template <class T, size_t n>
struct array {
  constexpr T& operator[](size_t i) { return elements[i]; }
  constexpr const T& operator[](size_t i) const { return elements[i]; }
  static constexpr size_t size() { return n; }

  T elements[n];
};

constexpr int popcount(unsigned bits) {
  int count = 0;
  for (; bits != 0; bits &= bits - 1) ++count;
  return count;
}

template <class T>
struct numeric_limits {
  static constexpr bool is_single = same_as<T, float>;
  static constexpr bool is_signed = same_as<T, int64_t>;
  static constexpr int digits = is_single ? 24 : 53;

  static constexpr T min() {
    if constexpr (floating_point<T>) return is_single ? 0x1p-126 : 0x1p-1022;
    return is_signed ? -max() - 1 : 0;
  }
  static constexpr T max() { return is_signed ? ~0ULL >> 1U : 255; }
  static T infinity() { return __int_as_float(0x7F800000); }
  static T quiet_NaN() { return __int_as_float(0x7FC00000); }
};

namespace numbers {
constexpr double pi = 3.141592653589793238462643383279502884;
constexpr double inv_sqrtpi = 0.564189583547756286948079451560772586;
constexpr double log2e = 1.442695040888963407359924681001892137;
constexpr double log10e = 0.434294481903251827651128918916605082;
}  // namespace numbers

template <class T>
bool isnan(T x) {
  return x != x;
}

template <class T>
bool signbit(T x) {
  if constexpr (floating_point<T>) return ::signbit(x);
  return x < 0;
}

template <class T>
T abs(T x) {
  return signbit(x) ? -x : x;
}

// As in the standard, these two take integers too.
template <class T>
T floor(T x) {
  if constexpr (floating_point<T>) return ::floor(x);
  return x;
}

template <class T>
T nearbyint(T x) {
  if constexpr (floating_point<T>) return ::nearbyint(x);
  return x;
}

// CUDA's own rounds the largest double up to infinity, however small the other side is.
template <class T>
T hypot(T a, T b) {
  const T tiny = 0x1p-30;
  return abs(b) < abs(a) * tiny ? abs(a) : abs(a) < abs(b) * tiny ? abs(b) : ::hypot(a, b);
}

using ::acos, ::asin, ::atan, ::atan2, ::cos, ::cosh, ::sin, ::sinh, ::tan, ::tanh;
using ::erf, ::erfc, ::exp, ::expm1, ::log, ::log10, ::log1p, ::log2;
using ::pow, ::round, ::sqrt;

}  // namespace std
