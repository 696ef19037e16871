// The two sums that each kind of normalisation needs, in one pass, for one SIMD target.

#if defined(GRADUS_SUM_PAIRS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GRADUS_SUM_PAIRS_INL
#undef GRADUS_SUM_PAIRS_INL
#else
#define GRADUS_SUM_PAIRS_INL
#endif

#include "kernels/runs-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {

// The sums of u and of u v.
template <class Number>
struct SumPair {
  Number plain, weighted;
};

// As in the chain rule, a u of zero wins against a v that is not finite.
template <class T>
HWY_INLINE void add_pair(SumPair<Vector<T>>& sums, Vector<T> u, Vector<T> v) {
  sums = {sums.plain + u, sums.weighted + SimdMath<T>::where(u == 0, 0, u * v)};
}

// Those of the pairs {u, v} that `term(run, stretch)` gives. Long runs add up in f64.
template <class T>
HWY_INLINE SumPair<double> sum_runs(Index runs, Index length, const auto& term) {
  constexpr Index longest = 32 * Stretch<T>::lanes;
  const hn::ScalableTag<T> tag;
  SumPair<double> total{};
  const Index together = std::max<Index>(longest / length, 1);
  for (Index first = 0; first < runs; first += together) {
    for (Index start = 0; start < length; start += longest) {
      SumPair<Vector<T>> sums{0, 0};
      for (Index run = first; run < std::min(runs, first + together); ++run) {
        for_each_stretch<T>(start, std::min(length, start + longest), [&](Stretch<T> at) HWY_ATTR {
          const auto [u, v] = term(run, at);
          if (at.count == at.lanes) return add_pair<T>(sums, u, v);
          add_pair<T>(sums, hn::IfThenElseZero(at.mask(), u.raw),
                      hn::IfThenElseZero(at.mask(), v.raw));
        });
      }
      total.plain += hn::GetLane(hn::SumOfLanes(tag, sums.plain.raw));
      total.weighted += hn::GetLane(hn::SumOfLanes(tag, sums.weighted.raw));
    }
  }
  return total;
}

}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
