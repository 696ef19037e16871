// Reduces the middle axis of a dense array, for every SIMD target.
#include "kernels/reduce_loops.hpp"

#include <numeric>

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
HWY_NOINLINE void fold_slabs(const T* in, Slabs slabs, T* out) {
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

template <class F, class T>
void fold_untyped(const std::byte* from, const Slabs& slabs, std::byte* to) {
  const auto* in = reinterpret_cast<const T*>(from);
  auto* out = reinterpret_cast<T*>(to);
  if (slabs.outer > 1 || slabs.length * slabs.inner > work_per_thread)
    return fold_slabs<F>(in, slabs, out);
  Fold<F, T>::matrix(in, slabs.length, slabs.inner, out);
}

// The compiler vectorises these.
template <class F>
void fold_small_integers(const std::byte* from, const Slabs& slabs, std::byte* to) {
  const auto [outer, length, inner] = slabs;
  const auto* __restrict in = reinterpret_cast<const std::uint8_t*>(from);
  auto* __restrict out = reinterpret_cast<std::uint8_t*>(to);
  const auto pick = [](std::uint8_t a, std::uint8_t b) {
    return std::same_as<F, Maximum> ? std::max(a, b) : std::min(a, b);
  };
  for (Index slab = 0; slab < outer; ++slab, in += length * inner, out += inner) {
    std::copy_n(in, inner, out);
    if (inner == 1) *out = std::accumulate(in, in + length, *in, pick);
    for (Index i = 1; i < length && inner > 1; ++i) {
      for (Index j = 0; j < inner; ++j) out[j] = pick(out[j], in[i * inner + j]);
    }
  }
}

template <class T>
constexpr std::array folds{fold_untyped<Add, T>, fold_untyped<Mul, T>, fold_untyped<Maximum, T>,
                           fold_untyped<Minimum, T>};

kernels::SlabLoop fold_of(Reducer reducer, DType dtype) {
  if (dtype < i64)
    return reducer == Reducer::max ? fold_small_integers<Maximum> : fold_small_integers<Minimum>;
  const auto& all = dtype == f32 ? folds<float> : dtype == f64 ? folds<double> : folds<Index>;
  return all[static_cast<int>(reducer)];
}

}  // namespace
}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gradus::detail {

HWY_EXPORT(fold_of);

kernels::SlabLoop kernels::slab_loop(Reducer reducer, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(fold_of)(reducer, dtype);
}

}  // namespace gradus::detail
#endif
