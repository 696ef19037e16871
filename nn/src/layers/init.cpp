// Starting values for parameters.
#include <cmath>
#include <gradus/extend.hpp>
#include <gradus/nn/init.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/random.hpp>
#include <numbers>

#include "checks.hpp"

namespace gradus::nn::init {
namespace {

double fan(const Tensor& weight, FanMode mode) {
  const Shape shape = weight.shape();
  if (shape.rank() < 2) {
    extend::fail("a weight needs the axes [out, in, ...] to have a fan, but its shape is {}",
                 shape);
  }
  // An empty weight has nothing to fill, so any fan that gives a finite spread will do.
  if (shape.numel() == 0) return 1;
  const std::int64_t connections = shape.numel() / shape[mode == FanMode::fan_in ? 0 : 1];
  return static_cast<double>(connections);
}

double xavier_stddev(const Tensor& weight, double gain) {
  detail::require_non_negative("gain", gain);
  return gain * std::sqrt(2 / (fan(weight, FanMode::fan_in) + fan(weight, FanMode::fan_out)));
}

double kaiming_stddev(const Tensor& weight, const KaimingOptions& options) {
  return calculate_gain(options.nonlinearity, options.a) / std::sqrt(fan(weight, options.mode));
}

// The uniform distribution on [-b, b] has standard deviation b / sqrt(3).
Tensor uniform_with_stddev(const Tensor& t, double stddev) {
  return uniform_(t, -std::numbers::sqrt3 * stddev, std::numbers::sqrt3 * stddev);
}

}  // namespace

double calculate_gain(Nonlinearity nonlinearity, double negative_slope) {
  switch (nonlinearity) {
    case Nonlinearity::tanh:
      return 5.0 / 3;
    case Nonlinearity::relu:
      return std::numbers::sqrt2;
    case Nonlinearity::leaky_relu:
      return std::sqrt(2 / (1 + negative_slope * negative_slope));
    case Nonlinearity::linear:
    case Nonlinearity::sigmoid:
      break;
  }
  return 1;
}

Tensor uniform_(const Tensor& t, double a, double b, Location where) {
  const extend::Call call("uniform_", where);
  detail::require_floating("the tensor", t.dtype());
  if (!std::isfinite(b - a) || a > b) extend::fail("[{}, {}] is not a finite interval", a, b);
  t.assign(a + (b - a) * rand(t.shape(), t.dtype()));
  return t;
}

Tensor normal_(const Tensor& t, double mean, double std, Location where) {
  const extend::Call call("normal_", where);
  detail::require_floating("the tensor", t.dtype());
  detail::require_non_negative("std", std);
  t.assign(mean + std * randn(t.shape(), t.dtype()));
  return t;
}

Tensor xavier_uniform_(const Tensor& t, double gain, Location where) {
  const extend::Call call("xavier_uniform_", where);
  return uniform_with_stddev(t, xavier_stddev(t, gain));
}

Tensor xavier_normal_(const Tensor& t, double gain, Location where) {
  const extend::Call call("xavier_normal_", where);
  return normal_(t, 0, xavier_stddev(t, gain));
}

Tensor kaiming_uniform_(const Tensor& t, KaimingOptions options, Location where) {
  const extend::Call call("kaiming_uniform_", where);
  return uniform_with_stddev(t, kaiming_stddev(t, options));
}

Tensor kaiming_normal_(const Tensor& t, KaimingOptions options, Location where) {
  const extend::Call call("kaiming_normal_", where);
  return normal_(t, 0, kaiming_stddev(t, options));
}

}  // namespace gradus::nn::init
