// The fully connected layer.
#include <cmath>
#include <gradus/create.hpp>
#include <gradus/extend.hpp>
#include <gradus/nn/init.hpp>
#include <gradus/nn/linear.hpp>

#include "checks.hpp"

namespace gradus::nn {

Linear::Linear(Integer in_features, Integer out_features, LinearOptions options, Location where) {
  const extend::Call call("Linear", where);
  const auto fan_in = static_cast<double>(in_features.value);
  detail::require_non_negative("in_features", fan_in);
  detail::require_non_negative("out_features", static_cast<double>(out_features.value));
  detail::require_floating("dtype", options.dtype);

  const double bound = fan_in > 0 ? 1 / std::sqrt(fan_in) : 0;
  const auto random_parameter = [&](std::string_view name, const Shape& shape) {
    return init::uniform_(parameter(name, zeros(shape, options.dtype)), -bound, bound);
  };
  weight = random_parameter("weight", {out_features, in_features});
  if (options.bias) bias = random_parameter("bias", {out_features});
}

Tensor Linear::forward(const Tensor& x) const {
  const extend::Call call("Linear");
  return extend::linear(x, weight, bias);
}

std::string Linear::describe() const {
  return fmt::format("Linear({}, {}{})", weight.shape()[1], weight.shape()[0],
                     bias.defined() ? "" : ", no bias");
}

}  // namespace gradus::nn
