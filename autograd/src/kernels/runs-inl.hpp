// Walking a contiguous run of any length vector by vector, for one SIMD target.

#if defined(GRADUS_RUNS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GRADUS_RUNS_INL
#undef GRADUS_RUNS_INL
#else
#define GRADUS_RUNS_INL
#endif

#include "base/view.hpp"
#include "kernels/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {

// The first vector of the `count` elements of a run from `start` on. It touches none beyond them.
template <class T>
struct Stretch {
  static constexpr SimdMath<T> m{};
  static constexpr hn::ScalableTag<T> tag{};
  static constexpr Index lanes = SimdMath<T>::lanes;

  [[nodiscard]] HWY_INLINE auto mask() const { return hn::FirstN(tag, count); }

  [[nodiscard]] HWY_INLINE Vector<T> load(const T* run) const {
    if (HWY_LIKELY(count >= lanes)) return m.load(run + start);
    if constexpr (!HWY_MEM_OPS_MIGHT_FAULT) return hn::MaskedLoad(mask(), tag, run + start);
    std::array<T, lanes> padded{};
    copy(run + start, count, padded.data());
    return m.load(padded.data());
  }

  HWY_INLINE void store(Vector<T> x, T* run) const {
    if (HWY_LIKELY(count >= lanes)) return m.store(x, run + start);
    if constexpr (!HWY_MEM_OPS_MIGHT_FAULT)
      return hn::BlendedStore(x.raw, mask(), tag, run + start);
    std::array<T, lanes> padded;
    m.store(x, padded.data());
    copy(padded.data(), count, run + start);
  }

  HWY_INLINE void advance() { *this = {start + lanes, count - lanes}; }

  static HWY_NOINLINE void copy(const T* from, Index size, T* to) { std::copy_n(from, size, to); }

  Index start, count;
};

// The whole vectors have a loop of their own, in which no load or store tests its length.
template <class T>
HWY_INLINE void for_each_stretch(Index begin, Index end, const auto& body) {
  constexpr Index lanes = Stretch<T>::lanes;
  for (; begin + lanes <= end; begin += lanes) body(Stretch<T>{begin, lanes});
  if (begin < end) body(Stretch<T>{begin, end - begin});
}

// The sum of `term(stretch)` over a run. Long runs add up in f64.
template <class T, class Term>
HWY_INLINE T sum_along(Index count, const Term& term) {
  constexpr Index lanes = Stretch<T>::lanes;
  const hn::ScalableTag<T> tag;
  double total = 0;
  for (Index j = 0; j < count;) {
    Vector<T> sums = 0;
    for (const Index end = std::min(count, j + 32 * lanes); j < end; j += lanes) {
      const Vector<T> next = term(Stretch<T>{j, count - j});
      sums = sums + (j + lanes <= count ? next.raw
                                        : hn::IfThenElseZero(hn::FirstN(tag, count - j), next.raw));
    }
    total += hn::GetLane(hn::SumOfLanes(tag, sums.raw));
  }
  return static_cast<T>(total);
}

}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
