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

// The nodes of trees so far. Joining each new one to all the others would take quadratic time, so
// they lie in blocks [trees, nodes, features], which merge as the digits of a binary counter do.
class TreeNodes {
 public:
  TreeNodes(const Tensor& leaves, std::int64_t steps)
      : blocks_{leaves},
        count_(leaves.shape()[1]),
        numbers_(arange(count_ + steps).to(leaves.device())) {}

  // [trees, 2, features], from i64 `picks` [trees, 2].
  [[nodiscard]] Tensor at(const Tensor& picks) const {
    const auto from = [&](const Tensor& block, const Tensor& column) {
      return gather(block, 1, expand(column, {block.shape()[0], 2, block.shape()[2]}));
    };
    if (blocks_.size() == 1) return from(blocks_[0], unsqueeze(picks, 2));
    // This gather fails for a node that is not there yet.
    Tensor places = reshape(gather(slice(numbers_, 0, 0, count_), 0, flatten(picks)), {-1, 2, 1});
    Tensor pair;
    for (const Tensor& block : blocks_) {
      const Tensor own = from(block, clamp(places, 0, block.shape()[1] - 1));
      pair = pair.defined() ? where(places >= 0, own, pair) : own;
      places = places - block.shape()[1];
    }
    return pair;
  }

  void add(const Tensor& node) {
    constexpr std::int64_t short_block = 64;  // copying one costs less than reading one more
    Tensor last = unsqueeze(node, 1);
    while (!blocks_.empty() &&
           blocks_.back().shape()[1] <= std::max(short_block, last.shape()[1])) {
      last = cat({blocks_.back(), last}, 1);
      blocks_.pop_back();
    }
    blocks_.push_back(last);
    ++count_;
  }

  [[nodiscard]] Tensor all() const { return blocks_.size() == 1 ? blocks_[0] : cat(blocks_, 1); }

 private:
  std::vector<Tensor> blocks_;
  std::int64_t count_;
  Tensor numbers_;
};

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
  const std::int64_t trees = leaves.shape()[0];
  const Shape form = children.shape();
  if (children.dtype() != i64 || form.rank() != 3 || form[0] != trees || form[2] != 2) {
    extend::fail("the children must be i64 [{}, steps, 2], but are {} {}", trees, children.dtype(),
                 form);
  }

  TreeNodes nodes(leaves, form[1]);
  for (std::int64_t step = 0; step < form[1]; ++step) {
    const Tensor pair = nodes.at(select(children, 1, step));
    const Tensor left = select(pair, 1, 0), right = select(pair, 1, 1);
    const Tensor parent = [&] {
      const extend::Callback callback;
      return join(left, right);
    }();
    if (parent.shape() != left.shape()) {
      extend::fail("join must keep the shape {}, but gave {}", left.shape(), parent.shape());
    }
    nodes.add(parent);
  }
  return nodes.all();
}

}  // namespace gradus::nn
