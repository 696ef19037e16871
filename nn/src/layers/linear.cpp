// The fully connected layer.
#include <gradus/create.hpp>
#include <gradus/extend.hpp>
#include <gradus/nn/linear.hpp>

#include "layers/settings.hpp"

namespace gradus::nn {

Linear::Linear(Integer in_features, Integer out_features, LinearOptions options, Location where) {
  const extend::Call call("Linear", where);
  detail::require_non_negative("in_features", static_cast<double>(in_features.value));
  detail::require_non_negative("out_features", static_cast<double>(out_features.value));
  detail::require_floating("dtype", options.dtype);
  const auto random_parameter = [&](std::string_view name, const Shape& shape) {
    return detail::start_uniform(parameter(name, zeros(shape, options.dtype)), in_features.value);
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
