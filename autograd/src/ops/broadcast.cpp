// The linear ops that broadcast and those that undo it.
#include "ops/broadcast.hpp"

#include "kernels/copy.hpp"
#include "kernels/reduce.hpp"
#include "ops/batch.hpp"
#include "ops/identity.hpp"
#include "ops/linear_family.hpp"

namespace gradus {
namespace detail {
namespace {

// Attributes: a Reduction.
constexpr struct Sum final : LinearOp {
  using LinearOp::LinearOp;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    return Reduction::from(in.attributes).result(std::max(in[0].dtype, i64), in[0].dims());
  }
  void compute(const Arguments& in, const View& out) const override {
    kernels::reduce(kernels::Reducer::sum, in[0], in.attributes[0], out);
  }
  void transpose(const Step& step, std::size_t /*input*/, Sink& sink) const override {
    sink.add(0, spread(step.upstream, Reduction::from(step.attributes()), step.input_shape(0)));
  }
} sum_op("sum", "mm");

// Attributes: a Reduction, and the shape.
constexpr struct Spread final : LinearOp {
  using LinearOp::LinearOp;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    const Reduction reduction = Reduction::from(in.attributes);
    const Sizes shape = in.attributes.subspan(2);
    Layout layout(in[0]);
    for (Index axis = 0; axis < std::ssize(shape); ++axis) {
      if (has_axis(reduction.axes & ~reduction.kept, axis)) layout.insert_axis(axis);
    }
    layout.broadcast_to(shape);
    return layout;
  }
  void transpose(const Step& step, std::size_t /*input*/, Sink& sink) const override {
    sink.add(0, sum_over(step.upstream, Reduction::from(step.attributes())));
  }
} spread_op("expand", "mms");

// Attributes: the dtype, and the shape.
constexpr struct Copy final : LinearOp {
  using LinearOp::LinearOp;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    return {static_cast<DType>(in.attributes[0]), in.attributes.subspan(1)};
  }
  void compute(const Arguments& in, const View& out) const override { kernels::copy(in[0], out); }
  void transpose(const Step& step, std::size_t /*input*/, Sink& sink) const override {
    sink.add(0, step.upstream);
  }
  [[nodiscard]] Tensor batch(const Batch& batch) const override {
    const Sizes shape = batch.attributes.subspan(1);
    return apply(*this, {batch.aligned(0, static_cast<int>(shape.size()))},
                 ShapedAttributes({batch.attributes[0], batch.rows}, shape));
  }
} copy_op("copy", "");

}  // namespace

Layout Reduction::result(DType dtype, Sizes dims) const {
  std::array<Index, max_rank> sizes;
  std::size_t rank = 0;
  for (Index axis = 0; axis < std::ssize(dims); ++axis) {
    if (!has_axis(axes & ~kept, axis)) sizes[rank++] = has_axis(axes, axis) ? 1 : dims[axis];
  }
  return {dtype, Sizes(sizes).first(rank)};
}

Index Reduction::length(Sizes dims) const {
  Index count = 1;
  for (Index axis = 0; axis < std::ssize(dims); ++axis) {
    if (has_axis(axes, axis)) count *= dims[axis];
  }
  return count;
}

Tensor sum_over(const Tensor& t, Reduction reduction) {
  return apply(sum_op, {t}, {reduction.axes, reduction.kept});
}

Tensor spread(const Tensor& t, Reduction reduction, Sizes shape) {
  return apply(spread_op, {t}, ShapedAttributes({reduction.axes, reduction.kept}, shape));
}

Axes broadcast_axes(Sizes wide, Sizes narrow) {
  const Index added = std::ssize(wide) - std::ssize(narrow);
  Axes axes = axis_bit(added) - 1;
  for (Index axis = added; axis < std::ssize(wide); ++axis) {
    if (wide[axis] != narrow[axis - added]) axes |= axis_bit(axis);
  }
  return axes;
}

namespace {

// The reduction that leads from `wide` back to `narrow`.
Reduction undoing_broadcast(Sizes wide, Sizes narrow) {
  const Axes axes = broadcast_axes(wide, narrow);
  return {axes, axes & -axis_bit(std::ssize(wide) - std::ssize(narrow))};
}

}  // namespace

Tensor sum_to(const Tensor& t, Sizes shape) {
  return sum_over(t, undoing_broadcast(view_of(t).dims(), shape));
}

Tensor expand_to(const Tensor& t, Sizes shape) {
  const Sizes dims = view_of(t).dims();
  return std::ranges::equal(dims, shape) ? t : spread(t, undoing_broadcast(shape, dims), shape);
}

Tensor copy_as(const Tensor& t, DType dtype, Sizes shape) {
  return apply(copy_op, {t}, ShapedAttributes({static_cast<Index>(dtype)}, shape));
}

Tensor cast(Tensor t, DType dtype) {
  const View& view = view_of(t);
  return view.dtype == dtype ? std::move(t) : copy_as(t, dtype, view.dims());
}

bool is_sum(const Op& op) { return &op == &sum_op; }
bool is_spread(const Op& op) { return &op == &spread_op; }

const Op& conversion_op() { return copy_op; }

}  // namespace detail

Tensor Tensor::to(DType dtype, Location where) const {
  const detail::Call call("to", where);
  const detail::View& view = detail::view_of(*this);
  return view.dtype == dtype ? detail::alias(*this) : detail::copy_as(*this, dtype, view.dims());
}

}  // namespace gradus
