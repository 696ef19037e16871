// exp, expm1, tanh and erfc of vectors, for one SIMD target. They are most of the work of an
// activation, and these take half the instructions of the libraries' general ones, or fewer.

#if defined(GRADUS_EXPONENTIAL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GRADUS_EXPONENTIAL_INL
#undef GRADUS_EXPONENTIAL_INL
#else
#define GRADUS_EXPONENTIAL_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <limits>
#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
struct ExponentialConstants;

template <>
struct ExponentialConstants<float> {
  // Within `normal` of 0, e^x is a normal number. Beyond the others, exp or tanh no longer changes.
  static constexpr float normal = 87, overflow = 89, underflow = 104, saturation = 10;
  // log 2 comes in two parts, the first short enough for an exact product.
  static constexpr float log_head = 0x1.62e4p-1F;
  static constexpr auto log_tail = static_cast<float>(std::numbers::ln2 - log_head);
  // (e^r - 1 - r) / r² for |r| up to (log 2) / 2: a minimax fit, with a relative error below 2e-8.
  static constexpr std::array series{0.49999997F, 0.166665435F, 0.0416672006F, 0.00836653821F,
                                     0.00138825178F};
};

template <>
struct ExponentialConstants<double> {
  static constexpr double normal = 708, overflow = 710, underflow = 746, saturation = 20;
  static constexpr double log_head = 0x1.62e42fefa38p-1, log_tail = 0x1.ef35793c7673p-45;
  static constexpr auto series = [] {  // Taylor's
    std::array<double, 13> terms{0.5};
    for (int k = 1; k < std::ssize(terms); ++k) terms[k] = terms[k - 1] / (k + 2);
    return terms;
  }();
};

// e^x as 2^n (1 + rest), where n is the whole number nearest to x / log 2.
template <class T>
class Exponential {
  using Tag = hn::ScalableTag<T>;
  using Floats = hn::Vec<Tag>;
  using BitsTag = hn::RebindToSigned<Tag>;
  using Bits = hn::Vec<BitsTag>;
  using Known = ExponentialConstants<T>;
  static constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;

 public:
  // A `tail` is what the exponent lost when it was rounded to x.
  static HWY_INLINE Floats exp(Floats x, auto... tail) {
    // Both ways give the same bits wherever 2^n is a normal number.
    if (HWY_LIKELY(hn::AllTrue(Tag(), hn::Lt(hn::Abs(x), constant(Known::normal))))) {
      const Exponential e(x, tail...);
      return hn::Mul(hn::Add(e.rest_, constant(1)), power_of_two(e.exponent_));
    }
    const Exponential e(at_most(Known::overflow, hn::Neg(at_most(Known::underflow, hn::Neg(x)))),
                        tail...);
    const Bits half = hn::ShiftLeft<fraction_bits>(hn::ShiftRight<fraction_bits + 1>(e.exponent_));
    return hn::Mul(hn::Mul(hn::Add(e.rest_, constant(1)), power_of_two(half)),
                   power_of_two(hn::Sub(e.exponent_, half)));
  }

  // It loses the sign of a zero.
  static HWY_INLINE Floats expm1(Floats x) {
    const Floats usual = Exponential(hn::Neg(at_most(Known::normal, hn::Neg(x)))).less_one();
    const auto is_huge = hn::Lt(constant(Known::normal), x);
    return HWY_LIKELY(hn::AllFalse(Tag(), is_huge)) ? usual
                                                    : hn::IfThenElse(is_huge, exp(x), usual);
  }

  // (e^2x - 1) / (e^2x + 1), with a numerator that does not cancel.
  static HWY_INLINE Floats tanh(Floats x) {
    const Floats size = at_most(Known::saturation, hn::Abs(x));
    const Floats less_one = Exponential(hn::Add(size, size)).less_one();
    return hn::CopySignToAbs(hn::Div(less_one, hn::Add(less_one, constant(2))), x);
  }

  // For f32 and a fused multiply-add. At a = |x| it is e^-a² / (1 + a (2 / √π + a p(a) / q(a))),
  // where p / q is a minimax fit that leaves a relative error below 2e-8.
  static HWY_INLINE Floats erfc(Floats x) {
    const Floats a = at_most(T{10.3}, hn::Abs(x));  // from there on, the result rounds to 0
    const Floats p = horner(a, 0.273235977F, 0.268506587F, 0.113103203F, 0.0205014236F);
    const Floats q = horner(a, 1, 1.23073804F, 0.723112047F, 0.224984825F, 0.0318319798F);
    const Floats slope = hn::MulAdd(a, hn::Div(p, q), constant(2 * std::numbers::inv_sqrtpi_v<T>));
    const Floats square = hn::Mul(a, a);
    const Floats right = hn::Div(exp(hn::Neg(square), hn::NegMulAdd(a, a, square)),
                                 hn::MulAdd(a, slope, constant(1)));
    return hn::IfThenElse(hn::Lt(x, constant(0)), hn::Sub(constant(2), right), right);
  }

 private:
  HWY_INLINE explicit Exponential(Floats x, auto... tail) {
    // Adding this rounds to a whole number, and leaves that in the low bits.
    const Floats rounder = constant(T{1.5} / std::numeric_limits<T>::epsilon());
    const Floats shifted = hn::MulAdd(x, constant(std::numbers::log2e_v<T>), rounder);
    const Floats n = hn::Sub(shifted, rounder);
    exponent_ = hn::ShiftLeft<fraction_bits>(hn::BitCast(BitsTag(), shifted));
    Floats r = hn::NegMulAdd(n, constant(Known::log_head), x);
    ((r = hn::Add(r, tail)), ...);
    r = hn::NegMulAdd(n, constant(Known::log_tail), r);
    const Floats square = hn::Mul(r, r);
    rest_ = hn::MulAdd(series_from<0>(r, square), square, r);
  }

  [[nodiscard]] HWY_INLINE Floats less_one() const {
    const Floats power = power_of_two(exponent_);
    return hn::MulAdd(power, rest_, hn::Sub(power, constant(1)));
  }

  static HWY_INLINE Floats horner(Floats x, T lowest, auto... higher) {
    if constexpr (sizeof...(higher) == 0) {
      return constant(lowest);
    } else {
      return hn::MulAdd(horner(x, higher...), x, constant(lowest));
    }
  }

  // Two terms at a time, which halves the chain of products that wait for each other.
  template <std::size_t k>
  static HWY_INLINE Floats series_from(Floats r, Floats square) {
    if constexpr (k + 1 == Known::series.size()) {
      return constant(Known::series[k]);
    } else {
      const Floats pair = hn::MulAdd(constant(Known::series[k + 1]), r, constant(Known::series[k]));
      return hn::MulAdd(series_from<k + 2>(r, square), square, pair);
    }
  }

  static HWY_INLINE Floats constant(T value) { return hn::Set(Tag(), value); }

  // It keeps a NaN, which Min does only on x86, and only as its second operand.
  static HWY_INLINE Floats at_most(T limit, Floats x) {
    if constexpr (HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4) return hn::Min(constant(limit), x);
    return hn::IfThenElse(hn::Lt(constant(limit), x), constant(limit), x);
  }

  static HWY_INLINE Floats power_of_two(Bits exponent) {
    return hn::BitCast(Tag(), hn::Add(exponent, hn::BitCast(BitsTag(), constant(1))));
  }

  Bits exponent_;  // n, in the place of a float's exponent
  Floats rest_;
};

}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
