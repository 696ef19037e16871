// The `m` with which formulas run on SIMD vectors, and the formulas themselves, for one target.

// Highway's guard for a header that is included once per target.
#if defined(GRADUS_SIMD_MATH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GRADUS_SIMD_MATH_INL
#undef GRADUS_SIMD_MATH_INL
#else
#define GRADUS_SIMD_MATH_INL
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <array>
#include <concepts>
#include <limits>

#include "formulas/formula.hpp"
#include "formulas/scalar_math.hpp"
#include "kernels/exponential-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {

// A vector with the operators of a number. A constant converts to one.
template <class T>
struct Vector {
  using Tag = hn::ScalableTag<T>;

  Vector() = default;
  HWY_INLINE Vector(hn::Vec<Tag> lanes) : raw(lanes) {}
  HWY_INLINE Vector(double constant) : raw(hn::Set(Tag(), static_cast<T>(constant))) {}

  HWY_INLINE Vector operator+(Vector other) const { return hn::Add(raw, other.raw); }
  HWY_INLINE Vector operator-(Vector other) const { return hn::Sub(raw, other.raw); }
  HWY_INLINE Vector operator*(Vector other) const { return hn::Mul(raw, other.raw); }
  HWY_INLINE Vector operator/(Vector other) const {
#if HWY_TARGET == HWY_EMU128  // in newer versions of which Div by zero gives zero
    for (std::size_t i = 0; i < hn::MaxLanes(Tag()); ++i)
      other.raw.raw[i] = raw.raw[i] / other.raw.raw[i];
    return other;
#else
    return hn::Div(raw, other.raw);
#endif
  }
  HWY_INLINE Vector operator-() const { return hn::Neg(raw); }
  HWY_INLINE auto operator==(Vector other) const { return hn::Eq(raw, other.raw); }
  HWY_INLINE auto operator<(Vector other) const { return hn::Lt(raw, other.raw); }
  HWY_INLINE auto operator<=(Vector other) const { return hn::Le(raw, other.raw); }

  hn::Vec<Tag> raw;
};

template <class T>
HWY_INLINE Vector<T> operator+(double a, Vector<T> b) {
  return Vector<T>(a) + b;
}
template <class T>
HWY_INLINE Vector<T> operator-(double a, Vector<T> b) {
  return Vector<T>(a) - b;
}
template <class T>
HWY_INLINE Vector<T> operator*(double a, Vector<T> b) {
  return Vector<T>(a) * b;
}
template <class T>
HWY_INLINE Vector<T> operator/(double a, Vector<T> b) {
  return Vector<T>(a) / b;
}

// The case of Pow that no product gives.
struct AnyPower {
  template <class M>
  static HWY_INLINE auto value(M m, auto x, auto p) {
    return m.each(ScalarMath<typename M::Element>::pow, x, p);
  }
};

// Highway's functions are accurate inside their domains. These add <cmath>'s answers outside them.
template <class T>
struct SimdMath {
  using Element = T;
  using Value = Vector<T>;
  using Tag = typename Value::Tag;
  using Mask = hn::Mask<Tag>;
  static constexpr int lanes = static_cast<int>(hn::MaxLanes(Tag()));
  static constexpr T smallest_normal = std::numeric_limits<T>::min();
  static constexpr T infinity = std::numeric_limits<T>::infinity();

  template <class F>
  HWY_INLINE Value operator()(F /*formula*/, auto... x) const {
    // The end of this file has a faster way for some formulas.
    if constexpr (requires { on_vectors(F{}, Value(x)...); }) {
      return on_vectors(F{}, Value(x)...);
    } else {
      return F::value(*this, Value(x)...);
    }
  }

  static HWY_INLINE Value load(const T* from) { return hn::LoadU(Tag(), from); }
  static HWY_INLINE void store(Value x, T* to) { hn::StoreU(x.raw, Tag(), to); }

  static HWY_INLINE Value where(Mask condition, Value a, Value b) {
    return hn::IfThenElse(condition, a.raw, b.raw);
  }
  // Choosing a literal zero is one instruction.
  static HWY_INLINE Value where(Mask condition, std::same_as<int> auto a, Value b) {
    return a == 0 ? hn::IfThenZeroElse(condition, b.raw) : where(condition, Value(a), b);
  }
  static HWY_INLINE Mask either(Mask a, Mask b) { return hn::Or(a, b); }
  static HWY_INLINE Mask is_nan(Value x) { return hn::IsNaN(x.raw); }
  static HWY_INLINE Value abs(Value x) { return hn::Abs(x.raw); }
  static HWY_INLINE Value sqrt(Value x) { return hn::Sqrt(x.raw); }
  static HWY_INLINE Value exp(Value x) { return Exponential<T>::exp(x.raw); }
  static HWY_INLINE Value tanh(Value x) { return Exponential<T>::tanh(x.raw); }

  static HWY_INLINE Value floor(Value x) { return hn::CopySign(hn::Floor(x.raw), x.raw); }
  static HWY_INLINE Value round(Value x) { return hn::CopySign(hn::Round(x.raw), x.raw); }

  static HWY_INLINE Value each(auto function, auto... x) {
    std::array<T, lanes> results;
    each_lane(function, results.data(), spill(x)...);
    return load(results.data());
  }

  // A lane's result never depends on its neighbours, which in a tail hold anything at all.
  static HWY_INLINE Value each_where(Mask is_hard, Value usual, auto function, auto... x) {
    return hn::AllFalse(Tag(), is_hard) ? usual : where(is_hard, each(function, x...), usual);
  }

  static HWY_INLINE Value expm1(Value x) { return where(x == 0, x, Exponential<T>::expm1(x.raw)); }

  static HWY_INLINE Value log(Value x) { return guard_log(x, hn::Log(Tag(), x.raw)); }
  static HWY_INLINE Value log1p(Value x) { return guard_log(x + 1, hn::Log1p(Tag(), x.raw)); }

  static HWY_INLINE Value sin(Value x) {
    const Value usual = where(x == 0, x, hn::Sin(Tag(), x.raw));  // keeps -0
    return each_where(is_large_angle(x), usual, ScalarMath<T>::sin, x);
  }
  static HWY_INLINE Value cos(Value x) {
    return each_where(is_large_angle(x), hn::Cos(Tag(), x.raw), ScalarMath<T>::cos, x);
  }

  HWY_INLINE Value pow(Value x, Value p) const {
    if (all(p == 1)) return x;
    if (all(p == 2)) return x * x;
    if (all(p == 3)) return x * x * x;
    return where(p == 1, x,
                 where(p == 2, x * x, where(p == 3, x * x * x, (*this)(AnyPower{}, x, p))));
  }

 private:
  static HWY_INLINE bool all(Mask mask) { return hn::AllTrue(Tag(), mask); }
  static HWY_INLINE Mask is_large_angle(Value x) { return hn::Not(abs(x) < 39000); }

  static HWY_INLINE Value guard_log(Value x, Value inside) {
    const Value not_positive = where(x == 0, -infinity, std::numeric_limits<T>::quiet_NaN());
    return where(Value(0) < x, where(x == infinity, x, inside), not_positive);
  }

  static HWY_INLINE std::array<T, lanes> spill(Value x) {
    std::array<T, lanes> elements;
    store(x, elements.data());
    return elements;
  }

  static HWY_NOINLINE void each_lane(auto function, T* results, const auto&... elements) {
    for (int i = 0; i < lanes; ++i) results[i] = function(elements[i]...);
  }
};

// The widest mathematics for elements of type T.
template <class T>
using Math = std::conditional_t<std::floating_point<T>, SimdMath<T>, ScalarMath<T>>;

#include "formulas/all.inc"

#if HWY_NATIVE_FMA
HWY_INLINE Vector<float> on_vectors(Erfc /*formula*/, Vector<float> x) {
  return Exponential<float>::erfc(x.raw);
}
#endif

}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#include "kernels/vector_library-inl.hpp"

#endif
