// The perceptron and its learning rule.
#include <gradus/extend.hpp>
#include <gradus/matmul.hpp>
#include <gradus/nn/activations.hpp>
#include <gradus/nn/perceptron.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>

#include "checks.hpp"

namespace gradus::nn {

Perceptron::Perceptron(Integer in_features, Integer out_features, LinearOptions options,
                       Location where)
    : Linear([&] {
        const extend::Call call("Perceptron", where);
        return Linear(in_features, out_features, options);
      }()) {
  for (const Tensor& each : parameters()) each.assign(0);
}

Tensor Perceptron::forward(const Tensor& x) const {
  const extend::Call call("Perceptron");
  return heaviside(Linear::forward(x));
}

std::string Perceptron::describe() const {
  return fmt::format("Perceptron({}, {})", weight.shape()[1], weight.shape()[0]);
}

Tensor Perceptron::learn(const Tensor& x, const Tensor& target, double lr, Location where) const {
  const extend::Call call("Perceptron", where);
  detail::require_non_negative("lr", lr);
  const NoGrad no_grad;
  const Tensor output = forward(x);
  if (x.rank() != 2 || target.shape() != output.shape()) {
    extend::fail("it learns from inputs [n, {}] and targets [n, {}], but they are {} and {}",
                 weight.shape()[1], weight.shape()[0], x.shape(), target.shape());
  }
  // Any positive target counts as 1, so that -1 and 1 serve as well as 0 and 1.
  const Tensor error = (target > 0).to(output.dtype()) - output;
  if (weight.requires_grad())
    weight.assign(weight + lr * matmul(transpose(error), x.to(error.dtype())));
  if (bias.defined() && bias.requires_grad()) bias.assign(bias + lr * sum(error, 0));
  return sum(error != 0);
}

}  // namespace gradus::nn
