// Diagonals, which are views.
#include <gradus/indexing.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>

#include "ops/linear_family.hpp"
#include "ops/views.hpp"

namespace gradus {

using namespace detail;

namespace {

// Where a diagonal starts in a matrix, and how long it is.
struct Line {
  Line(Sizes dims, Index offset) {
    const Index rows = dims.end()[-2];
    const Index columns = dims.back();
    offset = std::clamp(offset, -rows, columns);
    size = offset >= 0 ? std::min(rows, columns - offset) : std::min(rows + offset, columns);
    row = size > 0 && offset < 0 ? -offset : 0;
    column = size > 0 && offset > 0 ? offset : 0;
  }

  Index size, row, column;
};

// Matrices of zeros with `values` on a diagonal.
Tensor on_diagonal(const Tensor& values, Index offset, const Shape& shape) {
  const Line line(shape, offset);
  Shape flat(Sizes(shape).first(shape.rank() - 2));
  flat.push_back(shape[-2] * shape[-1]);
  const Window window{flat.rank() - 1, line.row * shape[-1] + line.column, line.size,
                      shape[-1] + 1};
  return reshape(embed(values, window, flat), shape);
}

// Of the last two axes. Attributes: the offset.
constexpr struct Diagonal final : LinearOp {
  using LinearOp::LinearOp;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    const Line line(in[0].dims(), in.attributes[0]);
    Layout layout(in[0]);
    const int last = layout.rank - 1;
    layout.narrow(last - 1, line.row, line.size);
    layout.narrow(last, line.column, line.size);
    layout.strides[last - 1] += layout.strides[last];
    layout.erase_axis(last);
    return layout;
  }
  void transpose(const Step& step, std::size_t /*input*/, Sink& sink) const override {
    sink.add(0, on_diagonal(step.upstream, step.attributes()[0], Shape(step.input_shape(0))));
  }
} diagonal_op("diagonal", "");

}  // namespace

Tensor diagonal(const Tensor& t, Integer offset, Integer a, Integer b, Location where) {
  const Call call("diagonal", where);
  const Shape shape = t.shape();
  const Axes pair = checked_axes(std::array{a.value, b.value}, shape);
  std::vector<Index> order;
  for (Index axis = 0; axis < shape.rank(); ++axis) {
    if (!has_axis(pair, axis)) order.push_back(axis);
  }
  order.insert(order.end(), {a.value, b.value});
  return apply(diagonal_op, {permute(t, order)}, {offset.value});
}

Tensor diag(const Tensor& t, Integer offset, Location where) {
  const Call call("diag", where);
  if (t.rank() == 2) return apply(diagonal_op, {t}, {offset.value});
  if (t.rank() != 1) fail("needs a vector or a matrix, but the shape is {}", t.shape());
  const Index side = t.numel() + std::abs(offset.value);
  checked_count(std::array{side, side});
  return on_diagonal(t, offset.value, {side, side});
}

Tensor trace(const Tensor& t, Location where) {
  const Call call("trace", where);
  if (t.rank() != 2) fail("needs a matrix, but the shape is {}", t.shape());
  return sum(diag(t));
}

}  // namespace gradus
