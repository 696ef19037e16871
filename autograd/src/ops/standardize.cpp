// The heart of layer normalisation, a fused op.
#include "kernels/standardize.hpp"

#include <bit>
#include <gradus/fused.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>

#include "graph/apply.hpp"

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
    kernels::standardize(in[0], std::bit_cast<double>(in.attributes[0]),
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

}  // namespace

Tensor extend::standardize(const Tensor& x, double eps, Location where) {
  const Call call("standardize", where);
  require_floating(x.dtype(), "the input");
  if (x.rank() == 0) fail("needs an axis to standardize along, but the input is a scalar");
  if (!std::isfinite(eps) || eps < 0) fail("eps must be finite and not negative, but is {}", eps);
  // The op takes rows, which a vector's elements are not.
  if (x.rank() == 1) return squeeze(standardize(unsqueeze(x, 0), eps), 0);
  return apply(standardize_op, {x}, {std::bit_cast<Index>(eps)});
}

}  // namespace gradus
