// Activation functions and their modules.
#include <gradus/create.hpp>
#include <gradus/extend.hpp>
#include <gradus/fused.hpp>
#include <gradus/nn/activations.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>

#include "checks.hpp"

namespace gradus::nn {
namespace {

void require_ordered_bounds(double min_val, double max_val) {
  const bool ordered = min_val <= max_val;
  if (!ordered) extend::fail("min_val {} must not be above max_val {}", min_val, max_val);
}

}  // namespace

Tensor leaky_relu(const Tensor& x, double negative_slope, Location where) {
  const extend::Call call("leaky_relu", where);
  return extend::leaky_relu(x, negative_slope);
}

Tensor elu(const Tensor& x, double alpha, Location where) {
  const extend::Call call("elu", where);
  return extend::elu(x, alpha, 1);
}

Tensor selu(const Tensor& x, Location where) {
  const extend::Call call("selu", where);
  // The fixed point of Klambauer and others, "Self-Normalizing Neural Networks".
  return extend::elu(x, 1.6732632423543772848, 1.0507009873554804934);
}

Tensor gelu(const Tensor& x, GELUOptions options, Location where) {
  const extend::Call call("gelu", where);
  return options.approximate == Approximate::none ? extend::gelu(x) : extend::tanh_gelu(x);
}

Tensor silu(const Tensor& x, Location where) {
  const extend::Call call("silu", where);
  return extend::silu(x);
}

Tensor mish(const Tensor& x, Location where) {
  const extend::Call call("mish", where);
  return extend::chain_product(x, tanh(softplus(x)));  // 0 even at x = -inf
}

Tensor hardtanh(const Tensor& x, double min_val, double max_val, Location where) {
  const extend::Call call("hardtanh", where);
  require_ordered_bounds(min_val, max_val);
  return extend::hardtanh(x, min_val, max_val);
}

Tensor heaviside(const Tensor& x, Location where) {
  const extend::Call call("heaviside", where);
  return gradus::where(isnan(x), x, relu(sign(x)));
}

Tensor ReLU::forward(const Tensor& x) const {
  const extend::Call call("ReLU");
  return relu(x);
}

Tensor Tanh::forward(const Tensor& x) const {
  const extend::Call call("Tanh");
  return tanh(x);
}

Tensor Sigmoid::forward(const Tensor& x) const {
  const extend::Call call("Sigmoid");
  return sigmoid(x);
}

Tensor SELU::forward(const Tensor& x) const {
  const extend::Call call("SELU");
  return selu(x);
}

Tensor SiLU::forward(const Tensor& x) const {
  const extend::Call call("SiLU");
  return silu(x);
}

Tensor Mish::forward(const Tensor& x) const {
  const extend::Call call("Mish");
  return mish(x);
}

Tensor Step::forward(const Tensor& x) const {
  const extend::Call call("Step");
  return heaviside(x);
}

LeakyReLU::LeakyReLU(double negative_slope, Location where) : negative_slope_(negative_slope) {
  const extend::Call call("LeakyReLU", where);
  detail::require_finite("negative_slope", negative_slope);
}

Tensor LeakyReLU::forward(const Tensor& x) const {
  const extend::Call call("LeakyReLU");
  return leaky_relu(x, negative_slope_);
}

std::string LeakyReLU::describe() const { return fmt::format("LeakyReLU({})", negative_slope_); }

ELU::ELU(double alpha, Location where) : alpha_(alpha) {
  const extend::Call call("ELU", where);
  detail::require_finite("alpha", alpha);
}

Tensor ELU::forward(const Tensor& x) const {
  const extend::Call call("ELU");
  return elu(x, alpha_);
}

std::string ELU::describe() const { return fmt::format("ELU({})", alpha_); }

Tensor GELU::forward(const Tensor& x) const {
  const extend::Call call("GELU");
  return gelu(x, options_);
}

std::string GELU::describe() const {
  return options_.approximate == Approximate::none ? "GELU" : "GELU(tanh)";
}

Softplus::Softplus(double beta, Location where) : beta_(beta) {
  const extend::Call call("Softplus", where);
  detail::require_above_zero("beta", beta);
}

Tensor Softplus::forward(const Tensor& x) const {
  const extend::Call call("Softplus");
  return beta_ == 1 ? softplus(x) : softplus(beta_ * x) / beta_;
}

std::string Softplus::describe() const { return fmt::format("Softplus({})", beta_); }

Hardtanh::Hardtanh(double min_val, double max_val, Location where)
    : min_val_(min_val), max_val_(max_val) {
  const extend::Call call("Hardtanh", where);
  require_ordered_bounds(min_val, max_val);
}

Tensor Hardtanh::forward(const Tensor& x) const {
  const extend::Call call("Hardtanh");
  return hardtanh(x, min_val_, max_val_);
}

std::string Hardtanh::describe() const {
  return fmt::format("Hardtanh({}, {})", min_val_, max_val_);
}

PReLU::PReLU(Integer num_parameters, PReLUOptions options, Location where) {
  const extend::Call call("PReLU", where);
  detail::require_at_least("num_parameters", num_parameters.value, 1);
  detail::require_finite("init", options.init);
  detail::require_floating("dtype", options.dtype);
  weight = parameter("weight", full({num_parameters}, options.init, options.dtype));
}

Tensor PReLU::forward(const Tensor& x) const {
  const extend::Call call("PReLU");
  const std::int64_t channels = weight.numel();
  if (channels == 1) return extend::leaky_relu(x, reshape(weight, {}));
  if (x.rank() < 2 || x.shape()[1] != channels) {
    extend::fail("the input must have the shape [n, {}, ...], but has {}", channels, x.shape());
  }
  Shape column{channels};
  while (column.rank() < x.rank() - 1) column.push_back(1);
  return extend::leaky_relu(x, reshape(weight, column));
}

std::string PReLU::describe() const { return fmt::format("PReLU({})", weight.numel()); }

Maxout::Maxout(Integer pieces, Location where) : pieces_(pieces.value) {
  const extend::Call call("Maxout", where);
  detail::require_at_least("pieces", pieces_, 1);
}

Tensor Maxout::forward(const Tensor& x) const {
  const extend::Call call("Maxout");
  Shape groups = x.shape();
  if (groups.rank() == 0 || groups[-1] % pieces_ != 0) {
    extend::fail("the last axis must be a multiple of {}, but the shape is {}", pieces_, groups);
  }
  groups.end()[-1] /= pieces_;
  groups.push_back(pieces_);
  return max(reshape(x, groups), -1);
}

std::string Maxout::describe() const { return fmt::format("Maxout({})", pieces_); }

Tensor Softmax::forward(const Tensor& x) const {
  const extend::Call call("Softmax");
  return softmax(x, axis_);
}

std::string Softmax::describe() const { return fmt::format("Softmax({})", axis_); }

Tensor LogSoftmax::forward(const Tensor& x) const {
  const extend::Call call("LogSoftmax");
  return log_softmax(x, axis_);
}

std::string LogSoftmax::describe() const { return fmt::format("LogSoftmax({})", axis_); }

}  // namespace gradus::nn
