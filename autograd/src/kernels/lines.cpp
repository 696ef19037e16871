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
Index sort_key(std::integral auto value) { return value; }
Index sort_key(double value) {
  if (std::isnan(value)) return std::numeric_limits<Index>::max();
  const auto size = std::bit_cast<Index>(std::abs(value));
  return value < 0 ? -size : size;
}

using Entry = std::pair<Index, Index>;  // a key, and the position, which breaks ties

// One line, as it lies in memory.
template <class T>
struct SortedLine {
  [[nodiscard]] Entry entry(Index i) const {
    const Index key = sort_key(first[i * stride]);
    return {descending ? ~key : key, i};
  }

  // Fills `entries` with as many of the first in sorted order. If it has no room for the whole
  // line, each later element is inserted, unless one comparison shows that it comes too late.
  void find_first(std::span<Entry> entries, Index kept) const {
    for (Index i = 0; i < std::ssize(entries); ++i) entries[i] = entry(i);
    if (kept < std::ssize(entries)) std::ranges::nth_element(entries, entries.begin() + kept);
    std::ranges::sort(entries.first(kept));
    T last = first[entries.back().second * stride];
    for (Index i = std::ssize(entries); i < length; ++i) {
      const T value = first[i * stride];
      if (descending ? value <= last : value >= last) continue;
      Entry moving = entry(i);
      for (Entry& each : entries) {
        if (moving < each) std::swap(moving, each);
      }
      last = first[entries.back().second * stride];
    }
  }

  const T* first;
  Index length, stride;
  bool descending;
};

template <class T>
void sort_lines(const View& in, Index axis, bool descending, const View& out) {
  const Index length = in.sizes[axis];
  const Index kept = out.sizes[axis];
  const Index inner = out.strides[axis];
  const bool keeps_few = kept <= 16;
  Layout starts(in);
  starts.erase_axis(axis);
  const Sequence lines(starts.at(in.data), starts.dims());
  parallel_for(out.count / kept, 1, (keeps_few ? 16 : 200) * in.count, [&](Index begin, Index end) {
    pool::Vector<Entry> entries(keeps_few ? kept : length);
    for (Index line = begin; line < end; ++line) {
      const auto* first = reinterpret_cast<const T*>(lines.address(line));
      SortedLine<T>{first, length, in.strides[axis], descending}.find_first(entries, kept);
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
  with_element_type(in.dtype, [&]<class T>(T) { sort_lines<T>(in, axis, descending, out); });
}

}  // namespace gradus::detail::kernels
