// Arithmetic on sizes and strides.
#include "base/view.hpp"

#include "base/error.hpp"

namespace gradus::detail {

Index checked_count(Sizes dims) {
  // The limit ignores sizes of 0, so that no stride or partial product can overflow either.
  Index extent = 1;
  bool empty = false;
  for (const Index size : dims) {
    if (size < 0) fail("the shape {} has a negative size", Shape(dims));
    empty = empty || size == 0;
    if (__builtin_mul_overflow(extent, std::max<Index>(size, 1), &extent) ||
        extent > max_elements) {
      fail("the shape {} is too large: the limit is 2^40 elements", Shape(dims));
    }
  }
  return empty ? 0 : extent;
}

Shape broadcast_shapes(Sizes a, Sizes b) {
  Shape result(a.size() >= b.size() ? a : b);
  Index* size = result.end();
  for (auto i = a.rbegin(), j = b.rbegin(); i != a.rend() && j != b.rend(); ++i, ++j) {
    if (*i != *j && *i != 1 && *j != 1) {
      fail("the shapes {} and {} do not broadcast: sizes {} and {} meet, and neither is 1",
           Shape(a), Shape(b), *i, *j);
    }
    *--size = *i == 1 ? *j : *i;
  }
  return result;
}

Index checked_axis(Index axis, Sizes dims, Index extra) {
  const Index rank = std::ssize(dims) + extra;
  if (axis < -rank || axis >= rank) {
    fail("axis {} is out of range for the shape {}", axis, Shape(dims));
  }
  return axis < 0 ? axis + rank : axis;
}

Axes checked_axes(Sizes axes, Sizes dims) {
  Axes all = 0;
  for (const Index given : axes) {
    const Index axis = checked_axis(given, dims);
    if (has_axis(all, axis)) fail("axis {} of the shape {} is given twice", axis, Shape(dims));
    all |= axis_bit(axis);
  }
  return all;
}

// Only the first `rank` sizes and strides are ever read, and every op makes a Layout.
// NOLINTBEGIN(*-member-init)
Layout::Layout(DType element_type, Sizes dims, Device place)
    : dtype(element_type), device(place), rank(static_cast<int>(dims.size())), is_view(false) {
  if (rank > max_rank) fail("the result would have rank {}: the limit is {}", rank, max_rank);
  checked_count(dims);
  Index stride = 1;
  for (int axis = rank - 1; axis >= 0; --axis) {
    sizes[axis] = dims[axis];
    strides[axis] = stride;
    stride *= dims[axis];
  }
}

Layout::Layout(const View& view)
    : dtype(view.dtype), device(view.device), rank(view.rank), is_view(true) {
  for (int axis = 0; axis < rank; ++axis) {
    sizes[axis] = view.sizes[axis];
    strides[axis] = view.strides[axis];
  }
}
// NOLINTEND(*-member-init)

View Layout::at(std::byte* base) const& {
  View view = form();
  view.data = view.count == 0 ? base : base + offset * size_of(dtype);
  return view;
}

View Layout::form() const& {
  Index count = 1;
  bool dense = true;
  for (int axis = rank - 1; axis >= 0; --axis) {
    dense = dense && (sizes[axis] == 1 || strides[axis] == count);
    count *= sizes[axis];
  }
  return {.data = nullptr,
          .sizes = sizes.data(),
          .strides = strides.data(),
          .count = count,
          .rank = static_cast<std::uint8_t>(rank),
          .dtype = dtype,
          .dense = dense || count == 0,
          .device = device};
}

void Layout::narrow(Index axis, Index start, Index size) {
  offset += start * strides[axis];
  sizes[axis] = size;
}

void Layout::swap_axes(Index a, Index b) {
  std::swap(sizes[a], sizes[b]);
  std::swap(strides[a], strides[b]);
}

void Layout::erase_axis(Index axis) {
  for (--rank; axis < rank; ++axis) swap_axes(axis, axis + 1);
}

void Layout::insert_axis(Index axis) {
  if (rank == max_rank) {
    fail("the shape {} cannot take another axis: the limit is rank {}", Shape(dims()), max_rank);
  }
  sizes[rank] = 1;
  strides[rank] = 0;
  for (Index moved = rank++; moved > axis; --moved) swap_axes(moved, moved - 1);
}

void Layout::broadcast_to(Sizes target) {
  while (rank < std::ssize(target)) insert_axis(0);
  for (int axis = 0; axis < rank; ++axis) {
    if (sizes[axis] != target[axis]) strides[axis] = 0;
    sizes[axis] = target[axis];
  }
}

}  // namespace gradus::detail
