// Pointwise functions as modules.
#include <gradus/extend.hpp>
#include <gradus/nn/activations.hpp>
#include <gradus/pointwise.hpp>

namespace gradus::nn {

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

}  // namespace gradus::nn
