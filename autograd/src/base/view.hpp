// Where the elements of an array lie in memory.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <gradus/device.hpp>
#include <gradus/shape.hpp>
#include <span>

#include "base/dtype.hpp"

namespace gradus::detail {

using Index = std::int64_t;
using Sizes = std::span<const Index>;

// A set of axes, one bit each.
using Axes = std::int64_t;
constexpr Axes axis_bit(Index axis) { return Axes{1} << axis; }
constexpr bool has_axis(Axes axes, Index axis) { return (axes & axis_bit(axis)) != 0; }

inline constexpr Index max_elements = Index{1} << 40;

// Elements in memory that somebody else owns. Kernels see nothing more of a tensor.
struct View {
  std::byte* data;
  const Index* sizes;
  const Index* strides;  // in elements; 0 along an axis that repeats
  Index count;
  std::uint8_t rank;
  DType dtype;
  bool dense;  // row-major, with no gaps and no repeats
  Device device;

  [[nodiscard]] Sizes dims() const { return {sizes, rank}; }
  [[nodiscard]] Shape shape() const { return Shape(dims()); }
  [[nodiscard]] Index bytes() const { return count * size_of(dtype); }

  template <class T>
  [[nodiscard]] T* as() const {
    return reinterpret_cast<T*>(data);
  }
};

inline bool same_shape(const View& a, const View& b) {
  if (a.rank != b.rank) return false;
  for (int axis = 0; axis < a.rank; ++axis) {
    if (a.sizes[axis] != b.sizes[axis]) return false;
  }
  return true;
}

// The description of an array, without its memory.
struct Layout {
  // A dense array. Fails on a negative or absurd size.
  Layout(DType element_type, Sizes dims, Device place = cpu);

  // The elements that `view` has, to be rearranged by the edits below.
  explicit Layout(const View& view);

  [[nodiscard]] Sizes dims() const { return {sizes.data(), static_cast<std::size_t>(rank)}; }

  // The array at `base`. It points into this Layout.
  [[nodiscard]] View at(std::byte* base) const&;

  // The same with no memory, for shape rules.
  [[nodiscard]] View form() const&;

  void narrow(Index axis, Index start, Index size);
  void swap_axes(Index a, Index b);
  void erase_axis(Index axis);
  void insert_axis(Index axis);

  // Repeats the elements to fill `target`, as broadcasting does.
  void broadcast_to(Sizes target);

  DType dtype;
  Device device;
  int rank;
  bool is_view;  // the strides and the offset refer to another array's memory
  Index offset = 0;
  std::array<Index, max_rank> sizes;
  std::array<Index, max_rank> strides;
};

// The product of `dims`. Fails on a negative or absurd size.
Index checked_count(Sizes dims);

// The shape to which both broadcast. Fails if there is none.
Shape broadcast_shapes(Sizes a, Sizes b);

// `axis` counted from the front. Fails if `dims`, with `extra` more axes, has no such axis.
Index checked_axis(Index axis, Sizes dims, Index extra = 0);

// The same for several, of which none may come twice.
Axes checked_axes(Sizes axes, Sizes dims);

}  // namespace gradus::detail
