// Softmax cross-entropy, a fused op: kernels for the value and the first derivative, and the same
// function in simpler ops for the higher ones.
#include <gradus/create.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>

#include "graph/apply.hpp"
#include "kernels/softmax.hpp"
#include "ops/batch.hpp"

namespace gradus {

using namespace detail;

namespace {

// Both ops treat each row by itself, so a batch of them is just more rows.
Tensor as_more_rows(const Op& op, const Batch& batch) {
  pool::Vector<Tensor> operands;
  for (std::size_t i = 0; i < batch.inputs.size(); ++i) {
    operands.push_back(flatten(batch.with_rows(i), 0, 1));
  }
  const Tensor result = apply_to(op, operands, batch.attributes);
  const Shape logits = batch.with_rows(0).shape();
  return reshape(result, Shape(Sizes(logits).first(result.rank() + 1)));
}

// Inputs: the logits, the labels and the upstream gradient. Attributes: the ignored label.
constexpr struct CrossEntropyGradient final : Op {
  using Op::Op;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    return {in[0].dtype, in[0].dims()};
  }
  void compute(const Arguments& in, const View& out) const override {
    kernels::cross_entropy(in[0], in[1], in.attributes[0], &in[2], out);
  }
  [[nodiscard]] Tensor batch(const Batch& batch) const override {
    return as_more_rows(*this, batch);
  }
} gradient_op("cross_entropy_gradient", {.differentiable = false,
                                         .by_rows = true,
                                         .checks_values = true,
                                         .has_device_kernel = true});

// Inputs: the logits and the labels. Attributes: the ignored label.
constexpr struct CrossEntropy final : Op {
  using Op::Op;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    const View& logits = in[0];
    const View& labels = in[1];
    require_floating(logits.dtype, "the logits");
    if (labels.dtype != i64) fail("the labels must be i64, not {}; use to(i64)", labels.dtype);
    if (logits.rank != 2 || labels.rank != 1 || labels.count != logits.sizes[0]) {
      fail("needs logits [n, classes] and labels [n], not {} and {}", logits.shape(),
           labels.shape());
    }
    if (logits.sizes[1] == 0) fail("the logits {} have no classes", logits.shape());
    return {logits.dtype, labels.dims()};
  }

  void compute(const Arguments& in, const View& out) const override {
    kernels::cross_entropy(in[0], in[1], in.attributes[0], nullptr, out);
  }

  void backward(const Step& step, Sink& sink) const override {
    sink.add(0, gradient_op, {step.input_node(0), step.input_node(1), step.upstream},
             step.attributes());
  }

  [[nodiscard]] Tensor batch(const Batch& batch) const override {
    return as_more_rows(*this, batch);
  }

  [[nodiscard]] Tensor compose(std::span<const Tensor> inputs, Sizes attributes) const override {
    const Tensor& logits = inputs[0];
    const Tensor labels = reshape(inputs[1], {inputs[1].numel(), 1});
    const Tensor chosen =
        (labels == arange(logits.shape()[1]).to(logits.device())) * (labels != attributes[0]);
    return -sum(where(chosen, log_softmax(logits, 1), 0), 1);
  }
} cross_entropy_op("cross_entropy", {.family = Family::fused,
                                     .reads = {reads_input(0) | reads_input(1)},
                                     .by_rows = true,
                                     .checks_values = true,
                                     .has_device_kernel = true});

}  // namespace

Tensor extend::softmax_cross_entropy(const Tensor& logits, const Tensor& labels,
                                     std::int64_t ignored, Location where) {
  const Call call("softmax_cross_entropy", where);
  return apply(cross_entropy_op, {logits, labels}, {ignored});
}

}  // namespace gradus
