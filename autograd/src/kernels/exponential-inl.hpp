// exp and tanh of f32 vectors, for one SIMD target. They are most of the work of an activation, and
// these take half the instructions of Highway's general ones.

#if defined(GRADUS_EXPONENTIAL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GRADUS_EXPONENTIAL_INL
#undef GRADUS_EXPONENTIAL_INL
#else
#define GRADUS_EXPONENTIAL_INL
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// e^x as 2^n (1 + rest), where n is the whole number nearest to x / log 2.
class Exponential {
  using Tag = hn::ScalableTag<float>;
  using Floats = hn::Vec<Tag>;
  using BitsTag = hn::RebindToSigned<Tag>;
  using Bits = hn::Vec<BitsTag>;

 public:
  static HWY_INLINE Floats exp(Floats x) {
    // Both ways give the same bits wherever 2^n is a normal number.
    if (HWY_LIKELY(hn::AllTrue(Tag(), hn::Lt(hn::Abs(x), constant(87))))) {
      const Exponential e(x);
      return hn::Mul(hn::Add(e.rest_, constant(1)), power_of_two(e.exponent_));
    }
    const Exponential e(at_most(89, hn::Neg(at_most(104, hn::Neg(x)))));
    const Bits half = hn::ShiftLeft<23>(hn::ShiftRight<24>(e.exponent_));
    return hn::Mul(hn::Mul(hn::Add(e.rest_, constant(1)), power_of_two(half)),
                   power_of_two(hn::Sub(e.exponent_, half)));
  }

  // (e^2x - 1) / (e^2x + 1), with a numerator that does not cancel. Beyond 10, it rounds to 1.
  static HWY_INLINE Floats tanh(Floats x) {
    const Floats size = at_most(10, hn::Abs(x));
    const Exponential e(hn::Add(size, size));
    const Floats power = power_of_two(e.exponent_);
    const Floats less_one = hn::MulAdd(power, e.rest_, hn::Sub(power, constant(1)));
    return hn::CopySignToAbs(hn::Div(less_one, hn::Add(less_one, constant(2))), x);
  }

 private:
  HWY_INLINE explicit Exponential(Floats x) {
    // Adding this rounds to a whole number, and leaves that in the low bits.
    const Floats rounder = constant(0x1.8p23F);
    const Floats shifted = hn::MulAdd(x, constant(std::numbers::log2e_v<float>), rounder);
    const Floats n = hn::Sub(shifted, rounder);
    exponent_ = hn::ShiftLeft<23>(hn::BitCast(BitsTag(), shifted));

    // log 2 comes in two parts, the first short enough for an exact product.
    constexpr float first = 0x1.62e4p-1F;
    constexpr auto second = static_cast<float>(std::numbers::ln2 - first);
    const Floats r = hn::NegMulAdd(n, constant(second), hn::NegMulAdd(n, constant(first), x));

    // A minimax fit of e^r - 1 for |r| up to (log 2) / 2, with a relative error below 2e-8.
    const Floats square = hn::Mul(r, r);
    const Floats low = hn::MulAdd(constant(0.166665435F), r, constant(0.49999997F));
    const Floats middle = hn::MulAdd(constant(0.00836653821F), r, constant(0.0416672006F));
    const Floats high = hn::MulAdd(constant(0.00138825178F), square, middle);
    rest_ = hn::MulAdd(hn::MulAdd(high, square, low), square, r);
  }

  static HWY_INLINE Floats constant(float value) { return hn::Set(Tag(), value); }

  // It keeps a NaN, which Min does only on x86, and only as its second operand.
  static HWY_INLINE Floats at_most(float limit, Floats x) {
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
