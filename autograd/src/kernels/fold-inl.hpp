// Combining many elements by one binary formula, for one SIMD target. Long ranges are halved again
// and again, so that the rounding error of a sum grows with log n and not with n.

#if defined(GRADUS_FOLD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GRADUS_FOLD_INL
#undef GRADUS_FOLD_INL
#else
#define GRADUS_FOLD_INL
#endif

#include "base/view.hpp"
#include "kernels/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {

template <class F, class T>
struct Fold {
  static constexpr Math<T> m{};
  static constexpr ScalarMath<T> scalar{};
  static constexpr Index lanes = Math<T>::lanes;
  static constexpr Index widest = 256;  // columns at a time
  static constexpr Index deepest = 64;  // rows that are combined one after another

  // One contiguous run of at least one element.
  static HWY_INLINE T run(const T* from, Index count) {
    if constexpr (std::floating_point<T>) {
      if (count >= lanes) return along(from, count);
    }
    T result = from[0];
    for (Index i = 1; i < count; ++i) result = scalar(F{}, result, from[i]);
    return result;
  }

  // The columns of a dense matrix with at least one row.
  static void matrix(const T* from, Index rows, Index width, T* to) {
    if (width == 1) return void(*to = run(from, rows));
    // Rows too narrow to keep the vectors busy are taken several at a time, as one wide row.
    Index group = 1;
    while (group * width < 4 * lanes && group * 4 <= rows) group *= 2;
    if (group == 1) return columns(from, rows, width, width, to);

    std::array<T, 8 * lanes> wide;
    strip(from, rows / group, group * width, group * width, wide.data());
    combine(from + rows / group * group * width, rows % group * width, wide.data());
    for (group /= 2; group > 0; group /= 2) {
      combine(wide.data() + group * width, group * width, wide.data());
    }
    for (Index j = 0; j < width; ++j) to[j] = wide[j];
  }

  // The first `width` columns of rows that lie `stride` apart.
  static void columns(const T* from, Index rows, Index stride, Index width, T* to) {
    for (Index j = 0; j < width; j += widest) {
      strip(from + j, rows, stride, std::min(widest, width - j), to + j);
    }
  }

 private:
  // A run of at least one vector.
  static HWY_NOINLINE T along(const T* from, Index count) {
    if (count > deepest * 4 * lanes) {
      const Index half = count / 2 / lanes * lanes;
      return scalar(F{}, along(from, half), along(from + half, count - half));
    }
    const hn::ScalableTag<T> tag;
    Vector<T> total = m.load(from);
    Index j = lanes;
    if (count >= 8 * lanes) {
      std::array totals{total, m.load(from + lanes), m.load(from + 2 * lanes),
                        m.load(from + 3 * lanes)};
      for (j = 4 * lanes; j + 4 * lanes <= count; j += 4 * lanes) {
        for (int v = 0; v < 4; ++v) totals[v] = m(F{}, totals[v], m.load(from + j + v * lanes));
      }
      total = m(F{}, m(F{}, totals[0], totals[1]), m(F{}, totals[2], totals[3]));
    }
    for (; j + lanes <= count; j += lanes) total = m(F{}, total, m.load(from + j));
    if (j < count) {  // the last vector starts with elements that are already in
      const Vector<T> with_last = m(F{}, total, m.load(from + count - lanes));
      total = m.where(hn::FirstN(tag, j + lanes - count), total, with_last);
    }
    const hn::RebindToSigned<decltype(tag)> integers;
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
      const auto partners = hn::Xor(hn::Iota(integers, 0), hn::Set(integers, distance));
      total = m(F{}, total, hn::TableLookupLanes(total.raw, hn::IndicesFromVec(tag, partners)));
    }
    return hn::GetLane(total.raw);
  }

  static HWY_INLINE void combine(const T* from, Index count, T* to) {
    Index j = 0;
    for (; j + lanes <= count; j += lanes)
      m.store(m(F{}, m.load(to + j), m.load(from + j)), to + j);
    for (j = count - count % lanes; j < count; ++j) to[j] = scalar(F{}, to[j], from[j]);
  }

  template <class M, int vectors>
  static HWY_INLINE void down_the_rows(const T* from, Index rows, Index stride, T* to) {
    const M math;
    std::array<typename M::Value, vectors> totals;
    for (int v = 0; v < vectors; ++v) totals[v] = math.load(from + v * math.lanes);
    for (Index row = 1; row < rows; ++row) {
      from += stride;
      for (int v = 0; v < vectors; ++v) {
        totals[v] = math(F{}, totals[v], math.load(from + v * math.lanes));
      }
    }
    for (int v = 0; v < vectors; ++v) math.store(totals[v], to + v * math.lanes);
  }

  static HWY_NOINLINE void halve(const T* from, Index rows, Index stride, Index width, T* to) {
    std::array<T, widest> second;
    strip(from, rows / 2, stride, width, to);
    strip(from + rows / 2 * stride, rows - rows / 2, stride, width, second.data());
    combine(second.data(), width, to);
  }

  static HWY_NOINLINE void strip(const T* from, Index rows, Index stride, Index width, T* to) {
    if (rows > deepest) return halve(from, rows, stride, width, to);
    Index j = 0;
    for (; j + 4 * lanes <= width; j += 4 * lanes) {
      down_the_rows<Math<T>, 4>(from + j, rows, stride, to + j);
    }
    for (; j < width && width >= lanes; j += lanes) {
      j = std::min(j, width - lanes);  // the last vector may repeat some columns
      down_the_rows<Math<T>, 1>(from + j, rows, stride, to + j);
    }
    for (; j < width; ++j) down_the_rows<ScalarMath<T>, 1>(from + j, rows, stride, to + j);
  }
};

}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
