// The loops of cumsum and of sorting.
#include "kernels/lines.hpp"

#include <bit>
#include <cmath>

#include "base/parallel.hpp"
#include "kernels/accelerator.hpp"
#include "kernels/copy.hpp"

namespace gradus::detail::kernels {
namespace {

// f32 sums run in f64, so that a long line keeps its accuracy.
template <class T>
void running_sums(const T* in, Index outer, Index length, Index inner, bool from_back, T* out) {
  using Total = std::conditional_t<std::floating_point<T>, double, T>;
  parallel_for(outer, 1, 4 * outer * length * inner, [&](Index begin, Index end) {
    pool::Vector<Total> totals(inner);
    for (Index slab = begin; slab < end; ++slab) {
      const Index first = (slab * length + (from_back ? length - 1 : 0)) * inner;
      const Index step = from_back ? -inner : inner;
      if (inner == 1) {
        Total total = 0;
        for (Index i = 0, at = first; i < length; ++i, at += step)
          out[at] = static_cast<T>(total += in[at]);
        continue;
      }
      std::ranges::fill(totals, 0);
      for (Index i = 0, at = first; i < length; ++i, at += step) {
        for (Index j = 0; j < inner; ++j) out[at + j] = static_cast<T>(totals[j] += in[at + j]);
      }
    }
  });
}

// An integer that orders as the number does, with every NaN above infinity.
Index sort_key(Index value) { return value; }
Index sort_key(double value) {
  if (std::isnan(value)) return std::numeric_limits<Index>::max();
  const auto size = std::bit_cast<Index>(std::abs(value));
  return value < 0 ? -size : size;
}

template <class T>
void sort_lines(const T* in, Index length, Index inner, bool descending, Index kept,
                const View& out) {
  const Index lines = out.count / kept;
  parallel_for(lines, 1, 200 * lines * length, [&](Index begin, Index end) {
    pool::Vector<std::pair<Index, Index>> entries(length);  // the position breaks ties
    for (Index line = begin; line < end; ++line) {
      const T* from = in + line / inner * length * inner + line % inner;
      for (Index i = 0; i < length; ++i) {
        const Index key = sort_key(from[i * inner]);
        entries[i] = {descending ? ~key : key, i};
      }
      const auto cut = entries.begin() + kept;
      if (kept < length / 16) {
        std::partial_sort(entries.begin(), cut, entries.end());
      } else {
        if (kept < length) std::nth_element(entries.begin(), cut, entries.end());
        std::sort(entries.begin(), cut);
      }
      Index* to = out.as<Index>() + line / inner * kept * inner + line % inner;
      for (Index i = 0; i < kept; ++i) to[i * inner] = entries[i].second;
    }
  });
}

}  // namespace

void cumsum(const View& in, Index axis, bool from_back, const View& out) {
  if (out.count == 0) return;
  if (out.device != cpu) return accelerator().cumsum(in, axis, from_back, out);
  const Dense dense(in, out.dtype);
  const Index length = out.sizes[axis];
  const Index inner = out.strides[axis];
  const auto run = [&]<class T>(T) {
    running_sums(dense.data<T>(), out.count / length / inner, length, inner, from_back,
                 out.as<T>());
  };
  out.dtype == f32 ? run(float{}) : out.dtype == f64 ? run(double{}) : run(Index{});
}

void argsort(const View& in, Index axis, bool descending, const View& out) {
  if (out.count == 0) return;
  if (out.device != cpu) return accelerator().argsort(in, axis, descending, out);
  const Dense dense(in, std::max(in.dtype, i64));
  const auto run = [&]<class T>(T) {
    sort_lines(dense.data<T>(), in.sizes[axis], out.strides[axis], descending, out.sizes[axis],
               out);
  };
  in.dtype == f32 ? run(float{}) : in.dtype == f64 ? run(double{}) : run(Index{});
}

}  // namespace gradus::detail::kernels
