// The fused ops of layer normalisation.
#include "kernels/standardize.hpp"

#include <bit>
#include <gradus/fused.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>

#include "base/parallel.hpp"
#include "graph/apply.hpp"
#include "ops/batch.hpp"

namespace gradus {

using namespace detail;

namespace {

// Inputs: x, and for the gradient the upstream one. Attributes: the bits of eps.
struct Standardize final : Op {
  using Op::Op;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    return {in[0].dtype, in[0].dims()};
  }
  void compute(const Arguments& in, const View& out) const override {
    kernels::standardize({in[0], std::bit_cast<double>(in.attributes[0])},
                         in.inputs.size() > 1 ? &in[1] : nullptr, out);
  }
  void backward(const Step& step, Sink& sink) const override;

  [[nodiscard]] Tensor compose(std::span<const Tensor> inputs, Sizes attributes) const override {
    const Tensor offsets = inputs[0] - detach(slice(inputs[0], -1, 0, 1));
    const Tensor deviations = offsets - mean(offsets, -1, true);
    const Tensor variance = mean(square(deviations), -1, true);
    return deviations * rsqrt(variance + std::bit_cast<double>(attributes[0]));
  }
};

constexpr Standardize standardize_op("standardize", {.family = Family::fused,
                                                     .reads = {reads_input(0)},
                                                     .by_rows = true});
constexpr Standardize standardize_gradient_op("standardize_gradient",
                                              {.differentiable = false, .by_rows = true});

void Standardize::backward(const Step& step, Sink& sink) const {
  sink.add(0, standardize_gradient_op, {step.input_node(0), step.upstream}, step.attributes());
}

kernels::Standardization affine_standardization(const Arguments& in) {
  return {in[0], std::bit_cast<double>(in.attributes[0]), &in[1], &in[2]};
}

// Inputs: x, the weight, the bias and the upstream gradient. Its result is the gradient of x as
// rows, and then pairs of rows that add up to the gradients of the weight and the bias.
constexpr struct LayerNormGradients final : Op {
  using Op::Op;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    const Index n = in[1].count, rows = in[0].count / n;
    const Index pairs = divide_up(rows, kernels::Standardization::rows_per_sum);
    return {in[0].dtype, std::array{rows + 2 * pairs, n}};
  }
  void compute(const Arguments& in, const View& out) const override {
    kernels::standardize(affine_standardization(in), &in[3], out);
  }
  [[nodiscard]] Tensor batch(const Batch& batch) const override {
    return batch_row_by_row(*this, batch);
  }
} layer_norm_gradients_op("layer_norm_gradients", {.differentiable = false});

// Inputs: x, the weight and the bias. Attributes: the bits of eps.
constexpr struct AffineStandardize final : Op {
  using Op::Op;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    return {in[0].dtype, in[0].dims()};
  }
  void compute(const Arguments& in, const View& out) const override {
    kernels::standardize(affine_standardization(in), nullptr, out);
  }
  void backward(const Step& step, Sink& sink) const override {
    const Tensor all =
        apply(layer_norm_gradients_op,
              {step.input_node(0), step.input_node(1), step.input_node(2), step.upstream},
              step.attributes());
    const View& x = step.input_node(0).value;
    const Index rows = x.count / x.sizes[x.rank - 1], end = all.shape()[0];
    if (sink.wants(0)) sink.add(0, reshape(slice(all, 0, 0, rows), x.shape()));
    if (sink.wants(1)) sink.add(1, sum(slice(all, 0, rows, end, 2), 0));
    if (sink.wants(2)) sink.add(2, sum(slice(all, 0, rows + 1, end, 2), 0));
  }
  [[nodiscard]] Tensor compose(std::span<const Tensor> inputs, Sizes attributes) const override {
    return extend::standardize(inputs[0], std::bit_cast<double>(attributes[0])) * inputs[1] +
           inputs[2];
  }
} layer_norm_op("layer_norm",
                {.family = Family::fused, .reads = {~reads_output, ~reads_output, ~reads_output}});

void require_standardizable(const Tensor& x, double eps) {
  require_floating(x.dtype(), "the input");
  if (x.rank() == 0) fail("needs an axis to standardize along, but the input is a scalar");
  if (!std::isfinite(eps) || eps < 0) fail("eps must be finite and not negative, but is {}", eps);
}

}  // namespace

Tensor extend::layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, double eps,
                          Location where) {
  const Call call("layer_norm", where);
  require_standardizable(x, eps);
  const Shape row{x.shape()[-1]};
  if (weight.shape() != row || bias.shape() != row) {
    fail("an input {} needs a weight and a bias {}, not {} and {}", x.shape(), row, weight.shape(),
         bias.shape());
  }
  const std::array inputs{x, weight, bias};
  const std::array attributes{std::bit_cast<Index>(eps)};
  // The compiler does better with the parts: it shares out their rows, and joins them to others.
  const bool suits_kernel = modes.interceptor == nullptr && x.numel() > 0 &&
                            weight.dtype() == x.dtype() && bias.dtype() == x.dtype();
  return suits_kernel ? apply_to(layer_norm_op, inputs, Sizes(attributes))
                      : layer_norm_op.compose(inputs, attributes);
}

Tensor extend::standardize(const Tensor& x, double eps, Location where) {
  const Call call("standardize", where);
  require_standardizable(x, eps);
  // The op takes rows, which a vector's elements are not.
  if (x.rank() == 1) return squeeze(standardize(unsqueeze(x, 0), eps), 0);
  return apply(standardize_op, {x}, {std::bit_cast<Index>(eps)});
}

}  // namespace gradus
