// The bilinear and neural tensor layers, and folding trees with them.
#include <cmath>
#include <gradus/create.hpp>
#include <gradus/extend.hpp>
#include <gradus/indexing.hpp>
#include <gradus/nn/init.hpp>
#include <gradus/nn/recursive.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>

#include "layers/settings.hpp"

namespace gradus::nn {
namespace {

void require_pair(const Tensor& a, std::int64_t a_size, const Tensor& b, std::int64_t b_size) {
  detail::require_last_axis("the first input", a, a_size);
  Shape expected = a.shape();
  expected.end()[-1] = b_size;
  if (b.shape() != expected) {
    extend::fail("the second input must have the shape {}, but has {}", expected, b.shape());
  }
}

Bilinear quadratic_form(Integer features, Location where) {
  const extend::Call call("NeuralTensor", where);
  detail::require_at_least("features", features.value, 1);
  const std::int64_t both = Shape{2, features}.numel();
  Bilinear form(both, both, features, {.bias = false});
  // Each output sums both^2 terms, so this keeps it out of the flat ends of tanh.
  const double bound = 1 / static_cast<double>(both);
  init::uniform_(form.weight, -bound, bound);
  return form;
}

}  // namespace

Bilinear::Bilinear(Integer in1_features, Integer in2_features, Integer out_features,
                   LinearOptions options, Location where) {
  const extend::Call call("Bilinear", where);
  detail::require_at_least("in1_features", in1_features.value, 1);
  detail::require_at_least("in2_features", in2_features.value, 1);
  detail::require_at_least("out_features", out_features.value, 1);
  detail::require_floating("dtype", options.dtype);
  const auto random_parameter = [&](std::string_view name, const Shape& shape) {
    return detail::start_uniform(parameter(name, zeros(shape, options.dtype)), in1_features.value);
  };
  weight = random_parameter("weight", {out_features, in1_features, in2_features});
  if (options.bias) bias = random_parameter("bias", {out_features});
}

Tensor Bilinear::operator()(const Tensor& a, const Tensor& b, Location where) const {
  return call(where, [&] {
    const extend::Call inside("Bilinear");
    require_pair(a, weight.shape()[1], b, weight.shape()[2]);
    // It is a linear layer on all the products of an element of a and one of b.
    const Tensor products = flatten(unsqueeze(a, -1) * unsqueeze(b, -2), -2);
    return extend::linear(products, flatten(weight, 1), bias);
  });
}

std::string Bilinear::describe() const {
  const Shape shape = weight.shape();
  return fmt::format("Bilinear({}, {}, {})", shape[1], shape[2], shape[0]);
}

NeuralTensor::NeuralTensor(Integer features, Location where)
    : bilinear(child("bilinear", quadratic_form(features, where))),
      linear(child("linear", Linear(2 * features.value, features, {}, where))) {}

Tensor NeuralTensor::operator()(const Tensor& left, const Tensor& right, Location where) const {
  return call(where, [&] {
    const extend::Call inside("NeuralTensor");
    require_pair(left, linear.bias.numel(), right, linear.bias.numel());
    const Tensor both = cat({left, right}, -1);
    return tanh(bilinear(both, both, where) + linear(both, where));
  });
}

std::string NeuralTensor::describe() const {
  return fmt::format("NeuralTensor({})", linear.bias.numel());
}

Tensor fold_trees(const std::function<Tensor(const Tensor&, const Tensor&)>& join,
                  const Tensor& leaves, const Tensor& children, Location where) {
  const extend::Call call("fold_trees", where);
  if (leaves.rank() != 3) {
    extend::fail("the leaves must have the shape [n, leaves, features], but have {}",
                 leaves.shape());
  }
  const std::int64_t trees = leaves.shape()[0], features = leaves.shape()[2];
  const Shape form = children.shape();
  if (children.dtype() != i64 || form.rank() != 3 || form[0] != trees || form[2] != 2) {
    extend::fail("the children must be i64 [{}, steps, 2], but are {} {}", trees, children.dtype(),
                 form);
  }

  Tensor nodes = leaves;
  for (std::int64_t step = 0; step < form[1]; ++step) {
    const Tensor picks = expand(unsqueeze(select(children, 1, step), 2), {trees, 2, features});
    const Tensor pair = gather(nodes, 1, picks);
    const Tensor left = select(pair, 1, 0), right = select(pair, 1, 1);
    const Tensor parent = [&] {
      const extend::Callback callback;
      return join(left, right);
    }();
    if (parent.shape() != left.shape()) {
      extend::fail("join must keep the shape {}, but gave {}", left.shape(), parent.shape());
    }
    nodes = cat({nodes, unsqueeze(parent, 1)}, 1);
  }
  return nodes;
}

}  // namespace gradus::nn
