// softmax, log_softmax and logsumexp. Along the last axis, the first two are fused ops.
#include "kernels/softmax.hpp"

#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>
#include <limits>

#include "graph/apply.hpp"
#include "ops/reduction_family.hpp"
#include "ops/softmax.hpp"

namespace gradus::detail {
namespace {

// What to subtract so that exp cannot overflow: the largest element, or the nearest finite number.
// It cancels, so it needs no gradient.
Tensor safe_shift(const Tensor& x, Reduction reduction) {
  if (view_of(x).count == 0) return sum_over(detach(x), reduction.keeping_axes());
  const double most =
      x.dtype() == f32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  return clamp(max_over(detach(x), reduction.keeping_axes()), -most, most);
}

Reduction last_axis_of(const Tensor& x) { return {axis_bit(x.rank() - 1), axis_bit(x.rank() - 1)}; }

// Inputs: the result of softmax, and the upstream gradient. Attributes: whether it was log_softmax.
constexpr struct SoftmaxGradient final : Op {
  using Op::Op;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    return {in[0].dtype, in[0].dims()};
  }
  void compute(const Arguments& in, const View& out) const override {
    kernels::softmax_gradient(in[0], in[1], in.attributes[0] != 0, out);
  }
} softmax_gradient_op("softmax_gradient", {.differentiable = false, .by_rows = true});

class Softmax final : public Op {
 public:
  constexpr Softmax(const char* op_name, bool is_log)
      : Op(op_name,
           {.family = Family::fused, .reads = {reads_input(0) | reads_output}, .by_rows = true}),
        is_log_(is_log) {}

  [[nodiscard]] Tensor over(const Tensor& t, Reduction reduction) const {
    const Tensor x = as_floats(t);
    if (x.numel() == 0 || reduction.axes != last_axis_of(x).axes) return composed(x, reduction);
    // The op takes rows, which a vector's elements are not.
    return x.rank() == 1 ? squeeze(apply(*this, {unsqueeze(x, 0)}), 0) : apply(*this, {x});
  }

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    return {in[0].dtype, in[0].dims()};
  }
  void compute(const Arguments& in, const View& out) const override {
    kernels::softmax(in[0], is_log_, out);
  }
  void backward(const Step& step, Sink& sink) const override {
    sink.add(0, softmax_gradient_op, {step.node, step.upstream}, {Index{is_log_}});
  }

  [[nodiscard]] Tensor compose(std::span<const Tensor> inputs,
                               Sizes /*attributes*/) const override {
    return composed(inputs[0], last_axis_of(inputs[0]));
  }

 private:
  [[nodiscard]] Tensor composed(const Tensor& x, Reduction reduction) const {
    const Tensor shifted = x - safe_shift(x, reduction);
    const Tensor weights = exp(shifted);
    // The total is at least 1, except in a line that is all -inf, whose weights are to stay 0.
    const Tensor total = maximum(sum_over(weights, reduction), 0.5);
    return is_log_ ? shifted - log(total) : weights / total;
  }

  bool is_log_;
};

constexpr Softmax softmax_op("softmax", false);
constexpr Softmax log_softmax_op("log_softmax", true);

}  // namespace

Tensor softmax_over(const Tensor& t, Reduction reduction) { return softmax_op.over(t, reduction); }

Tensor log_softmax_over(const Tensor& t, Reduction reduction) {
  return log_softmax_op.over(t, reduction);
}

Tensor logsumexp_over(const Tensor& t, Reduction reduction) {
  const Tensor x = as_floats(t);
  const Tensor shift = safe_shift(x, reduction);
  const Tensor total = sum_over(exp(x - shift), reduction);
  return log(total) + reshape(shift, total.shape());
}

}  // namespace gradus::detail
