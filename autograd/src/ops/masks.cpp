// Replacing parts of a tensor, and taking its triangles and diagonals: all composed of other ops.
#include <gradus/create.hpp>
#include <gradus/indexing.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>

#include "ops/broadcast.hpp"
#include "ops/constant.hpp"
#include "ops/transfer.hpp"
#include "ops/views.hpp"

namespace gradus {

using namespace detail;

namespace {

// `source` in the dtype of `t`. Fails unless it broadcasts to `shape`.
Tensor fitting(const Operand& source, const Tensor& t, Sizes shape) {
  if (source.tensor == nullptr) return constant(source.number, t.dtype());
  if (broadcast_shapes(source.tensor->shape(), shape) != Shape(shape)) {
    fail("the shape {} does not broadcast to {}", source.tensor->shape(), Shape(shape));
  }
  return cast(*source.tensor, t.dtype());
}

Tensor replaced(const Tensor& t, const Operand& source, Window window) {
  const View& whole = view_of(t);
  const Layout part = window.of(whole);
  Tensor patch = fitting(source, t, part.dims());
  if (patch.rank() == 0 && whole.device != cpu) patch = moved_to(patch, whole.device);
  const Tensor values = embed(expand_to(patch, part.dims()), window, whole.dims());
  // The mask needs only the one axis.
  const Tensor line =
      embed(ones({window.size}, boolean), {0, window.start, window.size, window.step},
            whole.dims().subspan(window.axis, 1));
  Shape column{line.numel()};
  while (column.rank() < whole.rank - window.axis) column.push_back(1);
  return where(moved_to(reshape(line, column), whole.device), values, t);
}

// The position of each row, moved right by `offset`, and of each column.
std::pair<Tensor, Tensor> rows_and_columns(const Tensor& t, Index offset) {
  if (t.rank() < 2) fail("needs a matrix, but the shape is {}", t.shape());
  const Index rows = t.shape()[-2];
  const Index columns = t.shape()[-1];
  offset = std::clamp(offset, -rows, columns);
  const DType exact = rows + columns < 1 << 24 ? f32 : f64;  // integers would compare one by one
  const auto positions = [&](Index count) { return moved_to(arange(count, exact), t.device()); };
  return {unsqueeze(positions(rows) + offset, 1), positions(columns)};
}

// The diagonal, within a matrix that is laid out in one row.
Window diagonal_window(Index axis, Index rows, Index columns, Index offset) {
  offset = std::clamp(offset, -rows, columns);
  const Index size =
      offset >= 0 ? std::min(rows, columns - offset) : std::min(rows + offset, columns);
  return {axis, size == 0 ? 0 : offset >= 0 ? offset : -offset * columns, size, columns + 1};
}

}  // namespace

Tensor slice_scatter(const Tensor& t, const Operand& source, Integer axis, Integer start,
                     Integer stop, Integer step) {
  const Call call("slice_scatter", source.where);
  return replaced(t, source,
                  window_of(view_of(t).dims(), axis.value, start.value, stop.value, step.value));
}

Tensor select_scatter(const Tensor& t, const Operand& source, Integer axis, Integer index) {
  const Call call("select_scatter", source.where);
  return replaced(t, source, window_at(view_of(t).dims(), axis.value, index.value));
}

Tensor masked_fill(const Tensor& t, const Tensor& mask, const Operand& value) {
  const Call call("masked_fill", value.where);
  const Sizes shape = view_of(t).dims();
  return where(fitting(mask, mask, shape), fitting(value, t, shape), t);
}

Tensor tril(const Tensor& t, Integer offset, Location where) {
  const Call call("tril", where);
  const auto [row, column] = rows_and_columns(t, offset.value);
  return masked_fill(t, column > row, 0);
}

Tensor triu(const Tensor& t, Integer offset, Location where) {
  const Call call("triu", where);
  const auto [row, column] = rows_and_columns(t, offset.value);
  return masked_fill(t, column < row, 0);
}

Tensor diagonal(const Tensor& t, Integer offset, Integer a, Integer b, Location where) {
  const Call call("diagonal", where);
  const Shape shape = t.shape();
  const Axes pair = checked_axes(std::array{a.value, b.value}, shape);
  std::vector<Index> order;
  for (Index axis = 0; axis < shape.rank(); ++axis) {
    if (!has_axis(pair, axis)) order.push_back(axis);
  }
  order.insert(order.end(), {a.value, b.value});
  return look_through(
      flatten(permute(t, order), -2),
      diagonal_window(shape.rank() - 2, shape[a.value], shape[b.value], offset.value));
}

Tensor diag(const Tensor& t, Integer offset, Location where) {
  const Call call("diag", where);
  if (t.rank() == 2) return diagonal(t, offset);
  if (t.rank() != 1) fail("needs a vector or a matrix, but the shape is {}", t.shape());
  const Index side = t.numel() + std::abs(offset.value);
  const Shape square{side, side};
  return reshape(embed(t, diagonal_window(0, side, side, offset.value), std::array{square.numel()}),
                 square);
}

Tensor trace(const Tensor& t, Location where) {
  const Call call("trace", where);
  if (t.rank() != 2) fail("needs a matrix, but the shape is {}", t.shape());
  return sum(diagonal(t));
}

}  // namespace gradus
