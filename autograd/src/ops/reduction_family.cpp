// The reduction family. An op gives its kernel and each element's share of the result, dy/dx.
#include "ops/reduction_family.hpp"

#include <bit>
#include <gradus/create.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>

#include "kernels/reduce.hpp"
#include "ops/pointwise_family.hpp"

namespace gradus::detail {
namespace {

using kernels::Reducer;

void require_elements(const View& view, Reduction reduction) {
  if (reduction.length(view.dims()) == 0) {
    fail("the shape {} has no elements to choose from", view.shape());
  }
}

// Attributes: a Reduction.
class ReductionOp final : public Op {
 public:
  using Share = Tensor (*)(const Tensor& x, const Tensor& y, Reduction reduction);

  constexpr ReductionOp(const char* op_name, Reducer reducer, Share share)
      : Op(op_name, {.family = Family::reduction,
                     .reads = {reads_everything},
                     .attribute_kinds = "mm",
                     .has_device_kernel = true}),
        reducer_(reducer),
        share_(share) {}

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    const Reduction reduction = Reduction::from(in.attributes);
    if (reducer_ == Reducer::prod)
      return reduction.result(std::max(in[0].dtype, i64), in[0].dims());
    require_elements(in[0], reduction);
    return reduction.result(in[0].dtype, in[0].dims());
  }

  void compute(const Arguments& in, const View& out) const override {
    kernels::reduce(reducer_, in[0], in.attributes[0], out);
  }

  void backward(const Step& step, Sink& sink) const override {
    const Tensor upstream =
        spread(step.upstream, Reduction::from(step.attributes()), step.input_shape(0));
    sink.add(0, extend::chain_product(upstream, shares(step)));
  }

  [[nodiscard]] Tensor tangent(const Applied& applied, Tangents tangents) const override {
    return sum_over(extend::chain_product(tangents[0], shares(applied)),
                    Reduction::from(applied.attributes()));
  }

 private:
  [[nodiscard]] Tensor shares(const Applied& applied) const {
    const Reduction reduction = Reduction::from(applied.attributes());
    return share_(applied.input(0), spread(applied.output(), reduction, applied.input_shape(0)),
                  reduction);
  }

  Reducer reducer_;
  Share share_;
};

// The elements that equal the result share it evenly. If it is NaN, the NaNs do.
Tensor share_of_ties(const Tensor& x, const Tensor& y, Reduction reduction) {
  const Tensor chosen = pointwise<formulas::Ties>(Operand(detach(x)), Operand(detach(y)));
  return chosen / sum_over(chosen, reduction.keeping_axes());
}

// For each element, the product of the others along `axis`. Dividing y by x would fail at zeros.
// Instead the two halves multiply into one, whose answer times the opposite half is each half's.
Tensor product_of_others(const Tensor& x, Index axis) {
  const Index size = view_of(x).sizes[axis];
  if (size <= 1) return ones_like(x);
  const Index half = size / 2;
  const Tensor first = slice(x, axis, 0, half);
  const Tensor second = slice(x, axis, half, 2 * half);
  const Tensor others = product_of_others(
      cat({extend::chain_product(first, second), slice(x, axis, 2 * half, size)}, axis), axis);
  const Tensor of_pairs = slice(others, axis, 0, half);
  return cat({extend::chain_product(of_pairs, second), extend::chain_product(of_pairs, first),
              slice(others, axis, half, size)},
             axis);
}

// Over several axes: the others in the element's own line, times the other lines, and so on.
Tensor share_of_product(const Tensor& x, const Tensor& /*y*/, Reduction reduction) {
  if (reduction.axes == 0) return ones_like(x);
  const int axis = std::countr_zero(static_cast<std::uint64_t>(reduction.axes));
  const Axes rest = reduction.axes & ~axis_bit(axis);
  Tensor in_line = product_of_others(x, axis);
  if (rest == 0) return in_line;
  const Tensor lines = prod_over(x, {axis_bit(axis), axis_bit(axis)});
  return extend::chain_product(in_line, share_of_product(lines, {}, {rest, rest}));
}

constexpr ReductionOp max_op("max", Reducer::max, share_of_ties);
constexpr ReductionOp min_op("min", Reducer::min, share_of_ties);
constexpr ReductionOp prod_op("prod", Reducer::prod, share_of_product);

// Attributes: a Reduction.
class Position final : public Op {
 public:
  constexpr Position(const char* op_name, Reducer reducer)
      : Op(op_name, {.attribute_kinds = "mm", .differentiable = false, .has_device_kernel = true}),
        reducer_(reducer) {}

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    const Reduction reduction = Reduction::from(in.attributes);
    require_elements(in[0], reduction);
    return reduction.result(i64, in[0].dims());
  }
  void compute(const Arguments& in, const View& out) const override {
    kernels::find_extreme(reducer_, in[0], in.attributes[0], out);
  }

 private:
  Reducer reducer_;
};

constexpr Position argmax_op("argmax", Reducer::max);
constexpr Position argmin_op("argmin", Reducer::min);

}  // namespace

Tensor max_over(const Tensor& t, Reduction reduction) {
  return apply(max_op, {t}, {reduction.axes, reduction.kept});
}
Tensor min_over(const Tensor& t, Reduction reduction) {
  return apply(min_op, {t}, {reduction.axes, reduction.kept});
}
Tensor prod_over(const Tensor& t, Reduction reduction) {
  return apply(prod_op, {t}, {reduction.axes, reduction.kept});
}
Tensor argmin_over(const Tensor& t, Reduction reduction) {
  return apply(argmin_op, {t}, {reduction.axes, reduction.kept});
}
Tensor argmax_over(const Tensor& t, Reduction reduction) {
  return apply(argmax_op, {t}, {reduction.axes, reduction.kept});
}

}  // namespace gradus::detail
