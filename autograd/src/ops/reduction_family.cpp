// The reduction family. An op gives its kernel and each element's share of the result, dy/dx.
#include "ops/reduction_family.hpp"

#include <bit>
#include <gradus/create.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>

#include "graph/apply.hpp"
#include "kernels/reduce.hpp"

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
      : Op(op_name, {.family = Family::reduction, .reads = {reads_everything}}),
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
    const Reduction reduction = Reduction::from(step.attributes());
    const Sizes shape = step.input_shape(0);
    const Tensor shares = share_(step.input(0), spread(step.output(), reduction, shape), reduction);
    sink.add(0, extend::chain_product(spread(step.upstream, reduction, shape), shares));
  }

 private:
  Reducer reducer_;
  Share share_;
};

// The elements that equal the result share it evenly. If it is NaN, the NaNs do.
Tensor share_of_ties(const Tensor& x, const Tensor& y, Reduction reduction) {
  const Tensor chosen = cast(maximum(x == y, x != x), view_of(x).dtype);
  return chosen / sum_over(chosen, {reduction.axes, reduction.axes});
}

// For each element, the product of the others along `axis`. Dividing y by x would fail at zeros.
// Instead the two halves multiply into one, whose answer times the opposite half is each half's.
Tensor product_of_others(const Tensor& x, Index axis) {
  const Index size = view_of(x).sizes[axis];
  if (size <= 1) return ones(x.shape(), x.dtype());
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

Tensor share_of_product(const Tensor& x, const Tensor& /*y*/, Reduction reduction) {
  const auto axes = static_cast<std::uint64_t>(reduction.axes);
  if (std::has_single_bit(axes)) return product_of_others(x, std::countr_zero(axes));
  return reshape(product_of_others(reshape(x, {x.numel()}), 0), x.shape());
}

constexpr ReductionOp max_op("max", Reducer::max, share_of_ties);
constexpr ReductionOp min_op("min", Reducer::min, share_of_ties);
constexpr ReductionOp prod_op("prod", Reducer::prod, share_of_product);

// Attributes: a Reduction.
constexpr struct Argmax final : Op {
  using Op::Op;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    const Reduction reduction = Reduction::from(in.attributes);
    require_elements(in[0], reduction);
    return reduction.result(i64, in[0].dims());
  }
  void compute(const Arguments& in, const View& out) const override {
    kernels::argmax(in[0], in.attributes[0], out);
  }
} argmax_op("argmax", {.differentiable = false});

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
Tensor argmax_over(const Tensor& t, Reduction reduction) {
  return apply(argmax_op, {t}, {reduction.axes, reduction.kept});
}

}  // namespace gradus::detail
