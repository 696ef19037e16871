// Replacing parts of a tensor, and taking its triangles: all composed of other ops.
#include <gradus/create.hpp>
#include <gradus/indexing.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>

#include "ops/broadcast.hpp"
#include "ops/constant.hpp"
#include "ops/paste.hpp"
#include "ops/transfer.hpp"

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
  return paste(t, fitting(source, t, window.of(view_of(t)).dims()), std::array{window});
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

}  // namespace gradus
