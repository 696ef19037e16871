// The strided, converting copy that all other kernels use for operands in an awkward form.
#include "kernels/copy.hpp"

#include "base/parallel.hpp"
#include "kernels/accelerator.hpp"
#include "kernels/copy_loops.hpp"
#include "kernels/memory_order.hpp"

namespace gradus::detail::kernels {
namespace {

// Cuts a range of the elements of matrices into rectangles of whole rows, and the parts of rows at
// its two ends.
template <class Action>
void for_each_rectangle(Index height, Index width, Index begin, Index end, const Action& action) {
  while (begin < end) {
    const Index columns = std::min(width - begin % width, end - begin);
    const Index rows =
        columns < width ? 1 : std::min((end - begin) / width, height - begin / width % height);
    action(begin, rows, columns);
    begin += rows * columns;
  }
}

// Joins neighbouring axes wherever one stride describes both, in each array. It leaves two or more.
void merge_axes(Layout& a, Layout& b) {
  const auto continues = [](const Layout& layout, int axis) {
    return layout.strides[axis - 1] == layout.strides[axis] * layout.sizes[axis];
  };
  for (int axis = a.rank - 1; axis > 0; --axis) {
    const bool is_unit = a.sizes[axis] == 1;
    if (!is_unit && a.sizes[axis - 1] != 1 && !(continues(a, axis) && continues(b, axis))) continue;
    for (Layout* layout : {&a, &b}) {
      layout->sizes[axis - 1] *= layout->sizes[axis];
      if (!is_unit) layout->strides[axis - 1] = layout->strides[axis];
      layout->erase_axis(axis);
    }
  }
  for (Layout* layout : {&a, &b}) {
    while (layout->rank < 2) layout->insert_axis(0);
  }
}

// Copies by rectangles of the two axes along which `to` has its shortest strides.
void copy_to_strided(const View& from, const View& to) {
  const MemoryOrder order(to);
  Layout source = order.of(from);
  Layout target = order.of(to);
  if (target.form().dense) return copy(source.at(from.data), target.at(to.data));
  merge_axes(source, target);
  const int last = target.rank - 1;
  const Index height = target.sizes[last - 1];
  const Index width = target.sizes[last];
  const Sequence sources(source.at(from.data), target.dims());
  const Sequence targets(target.at(to.data), target.dims());
  parallel_for(to.count, 64, to.count, [&](Index begin, Index end) {
    for_each_rectangle(height, width, begin, end, [&](Index first, Index rows, Index columns) {
      copy_rectangle(
          {sources.address(first), from.dtype, source.strides[last - 1], source.strides[last]},
          {targets.address(first), to.dtype, target.strides[last - 1], target.strides[last]}, rows,
          columns);
    });
  });
}

}  // namespace

Sequence::Sequence(const View& view, Sizes shape) : data_(view.data), dtype_(view.dtype), rank_(1) {
  sizes_[0] = 1;
  strides_[0] = strides_[1] = 0;
  Index own_axis = view.rank - 1;
  for (auto size = shape.rbegin(); size != shape.rend(); ++size, --own_axis) {
    if (*size == 1) continue;
    const Index stride = own_axis >= 0 && view.sizes[own_axis] != 1 ? view.strides[own_axis] : 0;
    const int last = rank_ - 1;
    if (sizes_[last] == 1) strides_[last] = stride;
    if (stride == strides_[last] * sizes_[last]) {
      sizes_[last] *= *size;
    } else {
      sizes_[rank_] = *size;
      strides_[rank_++] = stride;
    }
  }
}

Index Sequence::offset(Index position) const {
  Index offset = 0;
  for (int axis = 0; axis < rank_ - 1 && position != 0; ++axis) {
    offset += position % sizes_[axis] * strides_[axis];
    position /= sizes_[axis];
  }
  return (offset + position * strides_[rank_ - 1]) * size_of(dtype_);
}

template <class Action>
void Sequence::for_each_block(Index start, Index count, Action action) const {
  if (rank_ == 1) return action(address(start), 0, 1, count);
  for_each_rectangle(sizes_[1], sizes_[0], start, start + count,
                     [&](Index position, Index rows, Index columns) {
                       action(address(position), position - start, rows, columns);
                     });
}

void Sequence::read(Index start, Index count, std::byte* dense, DType dense_dtype) const {
  for_each_block(start, count, [&](std::byte* block, Index done, Index rows, Index columns) {
    copy_rectangle({block, dtype_, strides_[1], strides_[0]},
                   {dense + done * size_of(dense_dtype), dense_dtype, columns, 1}, rows, columns);
  });
}

void Sequence::write(Index start, Index count, const std::byte* dense, DType dense_dtype) const {
  for_each_block(start, count, [&](std::byte* block, Index done, Index rows, Index columns) {
    copy_rectangle(
        {const_cast<std::byte*>(dense) + done * size_of(dense_dtype), dense_dtype, columns, 1},
        {block, dtype_, strides_[1], strides_[0]}, rows, columns);
  });
}

void copy(const View& from, const View& to) {
  if (to.count == 0) return;
  if (from.device != cpu || to.device != cpu) return accelerator().copy(from, to);
  if (!to.dense) return copy_to_strided(from, to);
  const Sequence source(from, to.dims());
  parallel_for(to.count, 64, to.count, [&](Index begin, Index end) {
    source.read(begin, end - begin, to.data + begin * size_of(to.dtype), to.dtype);
  });
}

void fill_with_zeros(const View& to) {
  std::int64_t zero = 0;  // all bits clear, which is zero in every dtype
  const Layout scalar(to.dtype, {});
  copy(scalar.at(reinterpret_cast<std::byte*>(&zero)), to);
}

Dense::Dense(const View& view, DType dtype) : data_(view.data) {
  if (view.dense && view.dtype == dtype && view.device == cpu) return;
  copy_ = Storage(view.count * size_of(dtype));
  const Layout layout(dtype, view.dims());
  copy(view, layout.at(copy_.data()));
  data_ = copy_.data();
}

}  // namespace gradus::detail::kernels
