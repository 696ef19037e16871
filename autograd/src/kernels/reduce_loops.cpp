// Reduces the middle axis of a dense array, for every SIMD target.
#include "kernels/reduce_loops.hpp"

#include "base/parallel.hpp"
#include "base/storage.hpp"
#include "kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/reduce_loops.cpp"
#include <hwy/foreach_target.h>

#include "kernels/fold-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {
namespace {

using kernels::Reducer;
using kernels::Slabs;

// The pieces depend on the shape alone, so a result has the same bits at any thread count.
template <class F, class T>
void fold_slabs(const T* in, Slabs slabs, T* out) {
  using Folder = Fold<F, T>;
  const Index length = slabs.length;
  const Index inner = slabs.inner;
  const Index slab = length * inner;
  const Index work = slabs.outer * slab / 2;

  if (slabs.outer >= 16 || slab < 4 * work_per_thread) {
    return parallel_for(slabs.outer, 1, work, [&](Index begin, Index end) HWY_ATTR {
      for (Index i = begin; i < end; ++i) {
        if (inner == 1) {
          out[i] = Folder::run(in + i * slab, length);
        } else {
          Folder::matrix(in + i * slab, length, inner, out + i * inner);
        }
      }
    });
  }

  for (Index i = 0; i < slabs.outer; ++i, in += slab, out += inner) {
    if (inner >= 4 * Folder::widest) {
      parallel_for(inner, Folder::widest, slab / 2, [&](Index begin, Index end) HWY_ATTR {
        Folder::columns(in + begin, length, inner, end - begin, out + begin);
      });
      continue;
    }
    const Index rows = round_up(divide_up(work_per_thread, inner), Folder::deepest);
    const Index pieces = divide_up(length, rows);
    const Storage partial = scratch<T>(pieces * inner);
    parallel_for(pieces, 1, slab / 2, [&](Index begin, Index end) HWY_ATTR {
      for (Index piece = begin; piece < end; ++piece) {
        Folder::matrix(in + piece * rows * inner, std::min(rows, length - piece * rows), inner,
                       partial.data<T>() + piece * inner);
      }
    });
    Folder::matrix(partial.data<T>(), pieces, inner, out);
  }
}

template <class T>
void fold_by(Reducer reducer, const std::byte* in, Slabs slabs, std::byte* out) {
  constexpr std::array folds{fold_slabs<Add, T>, fold_slabs<Mul, T>, fold_slabs<Maximum, T>,
                             fold_slabs<Minimum, T>};
  folds[static_cast<int>(reducer)](reinterpret_cast<const T*>(in), slabs,
                                   reinterpret_cast<T*>(out));
}

void fold_any(Reducer reducer, DType dtype, const std::byte* in, Slabs slabs, std::byte* out) {
  if (dtype == f32) return fold_by<float>(reducer, in, slabs, out);
  if (dtype == f64) return fold_by<double>(reducer, in, slabs, out);
  fold_by<std::int64_t>(reducer, in, slabs, out);
}

}  // namespace
}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gradus::detail {

HWY_EXPORT(fold_any);

void kernels::reduce_slabs(Reducer reducer, DType dtype, const std::byte* in, Slabs slabs,
                           std::byte* out) {
  HWY_DYNAMIC_DISPATCH(fold_any)(reducer, dtype, in, slabs, out);
}

}  // namespace gradus::detail
#endif
