// The shape ops that are composed of reshape, transpose and slice.
#include <fmt/ranges.h>

#include <gradus/rearrange.hpp>
#include <numeric>

#include "ops/broadcast.hpp"
#include "ops/identity.hpp"

namespace gradus {

using namespace detail;

Tensor permute(const Tensor& t, const Integers& axes, Location where) {
  const Call call("permute", where);
  const Sizes dims = view_of(t).dims();
  if (axes.values().size() != dims.size()) {
    fail("the shape {} has {} axes to put in order, not {}", t.shape(), dims.size(),
         axes.values().size());
  }
  checked_axes(axes.values(), dims);
  std::array<Index, max_rank> now{};
  std::iota(now.begin(), now.end(), 0);
  Tensor result = t;
  for (Index place = 0; place < std::ssize(dims); ++place) {
    const Index from =
        std::ranges::find(now, checked_axis(axes.values()[place], dims)) - now.begin();
    if (from == place) continue;
    result = transpose(result, place, from);
    std::swap(now[place], now[from]);
  }
  return result.is(t) ? alias(t) : result;
}

Tensor movedim(const Tensor& t, Integer from, Integer to, Location where) {
  const Call call("movedim", where);
  const Sizes dims = view_of(t).dims();
  std::vector<Index> order(dims.size());
  std::iota(order.begin(), order.end(), 0);
  const Index moved = checked_axis(from.value, dims);
  order.erase(order.begin() + moved);
  order.insert(order.begin() + checked_axis(to.value, dims), moved);
  return permute(t, std::move(order));
}

Tensor squeeze(const Tensor& t, Location where) {
  const Call call("squeeze", where);
  Shape shape;
  for (const Index size : view_of(t).dims()) {
    if (size != 1) shape.push_back(size);
  }
  return reshape(t, shape);
}

Tensor squeeze(const Tensor& t, Integer axis, Location where) {
  const Call call("squeeze", where);
  Layout layout(view_of(t));
  const Index along = checked_axis(axis.value, layout.dims());
  if (layout.sizes[along] == 1) layout.erase_axis(along);
  return reshape(t, Shape(layout.dims()));
}

Tensor unsqueeze(const Tensor& t, Integer axis, Location where) {
  const Call call("unsqueeze", where);
  Layout layout(view_of(t));
  layout.insert_axis(checked_axis(axis.value, layout.dims(), 1));
  return reshape(t, Shape(layout.dims()));
}

Tensor flatten(const Tensor& t, Integer first, Integer last, Location where) {
  const Call call("flatten", where);
  Layout layout(view_of(t));
  if (layout.rank == 0) layout.insert_axis(0);
  const Index from = checked_axis(first.value, layout.dims());
  const Index to = checked_axis(last.value, layout.dims());
  if (from > to)
    fail("axis {} comes after axis {} in the shape {}", first.value, last.value, t.shape());
  for (Index axis = to; axis > from; --axis) {
    layout.sizes[from] *= layout.sizes[axis];
    layout.erase_axis(axis);
  }
  return reshape(t, Shape(layout.dims()));
}

Tensor expand(const Tensor& t, const Shape& shape, Location where) {
  const Call call("expand", where);
  const Sizes dims = view_of(t).dims();
  Shape target = shape;
  bool fits = shape.rank() >= std::ssize(dims);
  for (Index back = 1; fits && back <= std::ssize(dims); ++back) {
    Index& size = target.end()[-back];
    const Index own = dims.end()[-back];
    if (size == -1) size = own;
    fits = own == 1 || own == size;
  }
  if (!fits) fail("the shape {} does not broadcast to {}", t.shape(), shape);
  checked_count(target);
  return target == t.shape() ? alias(t) : expand_to(t, target);
}

Tensor repeat(const Tensor& t, const Integers& counts, Location where) {
  const Call call("repeat", where);
  const Shape times(counts.values());
  if (times.rank() < t.rank())
    fail("the shape {} needs a count for each axis, not {}", t.shape(), times);
  checked_count(times);
  Tensor result = alias(t);
  while (result.rank() < times.rank()) result = unsqueeze(result, 0);
  // One axis at a time, seen as [before, count, after], so that the rank stays within its limit.
  for (Index axis = times.rank() - 1; axis >= 0; --axis) {
    if (times[axis] == 1) continue;
    Shape shape = result.shape();
    const Index before = checked_count(Sizes(shape).first(axis));
    const Index after = checked_count(Sizes(shape).subspan(axis));
    const Tensor copies = expand(reshape(result, {before, 1, after}), {before, times[axis], after});
    shape.begin()[axis] *= times[axis];
    result = reshape(copies, shape);
  }
  return result;
}

std::vector<Tensor> split(const Tensor& t, Integer size, Integer axis, Location where) {
  const Call call("split", where);
  const Index length = t.shape()[axis.value];
  if (size.value < 1) fail("the size of a part must be at least 1, not {}", size.value);
  std::vector<Index> sizes(length / size.value, size.value);
  if (length % size.value != 0 || length == 0) sizes.push_back(length % size.value);
  return split(t, sizes, axis);
}

std::vector<Tensor> split(const Tensor& t, const std::vector<Index>& sizes, Integer axis,
                          Location where) {
  const Call call("split", where);
  const Index length = t.shape()[axis.value];
  std::vector<Tensor> parts;
  Index start = 0;
  for (const Index size : sizes) {
    if (size < 0 || size > length - start) break;
    parts.push_back(slice(t, axis, start, start + size));
    start += size;
  }
  if (parts.size() != sizes.size() || start != length) {
    fail("the sizes [{}] do not add up to axis {} of the shape {}", fmt::join(sizes, ", "),
         axis.value, t.shape());
  }
  return parts;
}

}  // namespace gradus
