// Brings a reduction along any axes, of any layout, into the form [outer, length, inner].
#include "kernels/reduce.hpp"

#include <bit>
#include <cmath>
#include <functional>

#include "base/parallel.hpp"
#include "kernels/accelerator.hpp"
#include "kernels/copy.hpp"
#include "kernels/reduce_loops.hpp"

namespace gradus::detail::kernels {
namespace {

// Reduced axes may be visited in any order. Moving them to where they lie in memory makes a
// transposed array dense again.
void follow_memory_order(Layout& layout, Axes& axes) {
  for (int pass = 1; pass < layout.rank; ++pass) {
    for (int axis = 0; axis + 1 < layout.rank; ++axis) {
      const Axes pair = axis_bit(axis) | axis_bit(axis + 1);
      if ((axes & pair) == 0 || layout.strides[axis] >= layout.strides[axis + 1]) continue;
      layout.swap_axes(axis, axis + 1);
      if ((axes & pair) != pair) axes ^= pair;
    }
  }
}

// In each line, the position of the first element that no other beats, or of the first NaN.
template <class T, class Loses>
void find_first(const T* in, Slabs slabs, Loses loses, const View& out) {
  parallel_for(out.count, 16, 4 * out.count * slabs.length, [=](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const T* line = in + i / slabs.inner * slabs.length * slabs.inner + i % slabs.inner;
      Index best = 0;
      T extreme = *line;
      for (Index j = 1; j < slabs.length; ++j) {
        if (loses(line[j * slabs.inner], extreme)) [[likely]]
          continue;
        if (std::isnan(extreme)) break;
        extreme = line[j * slabs.inner];
        best = j;
      }
      out.as<Index>()[i] = best;
    }
  });
}

void store_elements(std::byte* from, DType dtype, Sizes dims, const View& out) {
  const Layout layout(dtype, dims);
  copy(layout.at(from), out);
}

}  // namespace

Slabs take_last_group(Layout& layout, Axes& axes) {
  Slabs slabs;
  int axis = layout.rank - 1;
  for (; axis >= 0 && !has_axis(axes, axis); --axis) slabs.inner *= layout.sizes[axis];
  for (; axis >= 0 && (has_axis(axes, axis) || layout.sizes[axis] == 1); --axis) {
    slabs.length *= std::exchange(layout.sizes[axis], 1);
    axes &= ~axis_bit(axis);
  }
  for (; axis >= 0; --axis) slabs.outer *= layout.sizes[axis];
  return slabs;
}

void reduce(Reducer reducer, const View& in, Axes axes, const View& out) {
  if (in.count == 0) {
    std::int64_t identity = reducer == Reducer::prod ? 1 : 0;
    return store_elements(reinterpret_cast<std::byte*>(&identity), i64, {}, out);
  }
  if (out.device != cpu) return accelerator().reduce(reducer, in, axes, out);
  Layout layout(in);
  if (!in.dense) follow_memory_order(layout, axes);
  const bool picks = reducer == Reducer::max || reducer == Reducer::min;
  const DType dtype = picks ? in.dtype : std::max(in.dtype, i64);
  const Dense dense(layout.at(in.data), dtype);

  const SlabLoop loop = slab_loop(reducer, dtype);
  const std::byte* from = dense.data();
  Storage partial;
  do {
    const Slabs slabs = take_last_group(layout, axes);
    if (axes == 0 && out.dtype == dtype) return loop(from, slabs, out.data);
    Storage next(slabs.outer * slabs.inner * size_of(dtype));
    loop(from, slabs, next.data());
    partial = std::move(next);
    from = partial.data();
  } while (axes != 0);
  store_elements(partial.data(), dtype, out.dims(), out);
}

void find_extreme(Reducer reducer, const View& in, Axes axes, const View& out) {
  if (out.device != cpu) return accelerator().find_extreme(reducer, in, axes, out);
  Layout layout(in);
  if (!in.dense && std::has_single_bit(static_cast<std::uint64_t>(axes)))
    follow_memory_order(layout, axes);
  const Dense dense(layout.at(in.data));
  const Slabs slabs = take_last_group(layout, axes);
  with_element_type(in.dtype, [&]<class T>(T) {
    const T* all = dense.data<T>();
    reducer == Reducer::max ? find_first(all, slabs, std::less_equal(), out)
                            : find_first(all, slabs, std::greater_equal(), out);
  });
}

}  // namespace gradus::detail::kernels
