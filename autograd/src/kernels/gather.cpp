// The loops of index_select and index_add. Their results are dense.
#include "kernels/gather.hpp"

#include <cstring>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "kernels/copy.hpp"

namespace gradus::detail::kernels {
namespace {

Dense checked_indices(const View& indices, const View& indexed, Index axis) {
  Dense dense(indices);
  for (Index i = 0; i < indices.count; ++i) {
    const Index index = dense.data<Index>()[i];
    if (index < 0 || index >= indexed.sizes[axis]) {
      fail("index {}, at position {}, is out of range for axis {} of the shape {}", index, i, axis,
           indexed.shape());
    }
  }
  return dense;
}

}  // namespace

void index_select(const View& in, Index axis, const View& indices, const View& out) {
  const Dense picks = checked_indices(indices, in, axis);
  if (out.count == 0) return;
  const Index inner = out.strides[axis];
  const Index entry_bytes = inner * size_of(out.dtype);
  const Sequence source(in, in.dims());
  parallel_for(out.count / inner, 1, out.count + 16 * out.count / inner,
               [&](Index begin, Index end) {
                 Index outer = begin / indices.count;
                 Index i = begin % indices.count;
                 for (Index entry = begin; entry < end; ++entry) {
                   const Index from = outer * in.sizes[axis] + picks.data<Index>()[i];
                   std::byte* to = out.data + entry * entry_bytes;
                   if (in.dense) {
                     std::memcpy(to, in.data + from * entry_bytes, entry_bytes);
                   } else {
                     source.read(from * inner, inner, to, out.dtype);
                   }
                   if (++i == indices.count) {
                     i = 0;
                     ++outer;
                   }
                 }
               });
}

void index_add(const View& in, Index axis, const View& indices, const View& out) {
  const Dense picks = checked_indices(indices, out, axis);
  if (in.count == 0) return;
  const Index inner = out.strides[axis];
  const Dense source(in);
  const auto add = [&]<class T>(T) {
    // Indices may repeat, so threads share out only the axes before them.
    parallel_for(in.count / inner / indices.count, 1, in.count, [&](Index begin, Index end) {
      const T* from = source.data<T>() + begin * indices.count * inner;
      for (Index outer = begin; outer < end; ++outer) {
        for (Index i = 0; i < indices.count; ++i, from += inner) {
          T* to = out.as<T>() + (outer * out.sizes[axis] + picks.data<Index>()[i]) * inner;
          for (Index j = 0; j < inner; ++j) to[j] += from[j];
        }
      }
    });
  };
  out.dtype == f32 ? add(float{}) : add(double{});
}

}  // namespace gradus::detail::kernels
