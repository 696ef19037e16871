// A custom op whose value and gradient are compiled. Under a transform or inside another compiled
// function, those simply run their ops, so every other derivative comes from the formula too.
#include "one_pass.hpp"

#include <algorithm>
#include <gradus/compile.hpp>
#include <gradus/transforms.hpp>

namespace gradus::detail {
namespace {

using Operands = std::vector<Tensor>;

// The gradient by the first input.
struct FirstGradient {
  Tensor operator()(const Tensor& upstream, const Operands& inputs) const {
    const auto by_first = [&](const Tensor& x) {
      Operands all = inputs;
      all[0] = x;
      return formula(all);
    };
    return vjp(by_first, inputs[0], upstream).second;
  }

  OnePass::Formula formula;
};

}  // namespace

OnePass::OnePass(const char* name, Formula formula) : formula_(formula) {
  const auto value = compile(formula, {.recheck_every = 0});
  const auto gradient = compile(FirstGradient{formula}, {.recheck_every = 0});
  const auto forward = [value](Tensors inputs) {
    return value(Operands(inputs.begin(), inputs.end()));
  };
  const auto backward = [gradient](const Tensor& upstream, const Tensor& /*output*/,
                                   Tensors inputs) {
    Operands gradients(inputs.size());
    gradients[0] = gradient(upstream, Operands(inputs.begin(), inputs.end()));
    return gradients;
  };
  op_ = make_custom_op({name, forward, backward});
}

Tensor OnePass::as_input(const Tensor& x, double number) { return tensor(number, x.dtype()); }

Tensor OnePass::operator()(const Operands& inputs) const {
  // The gradient of a weight is a sum, for which each plan would hold a whole tensor of terms.
  const bool needs_more_gradients =
      is_grad_enabled() && std::any_of(inputs.begin() + 1, inputs.end(),
                                       [](const Tensor& t) { return t.requires_grad(); });
  return needs_more_gradients ? formula_(inputs)
                              : apply_custom_op(op_, inputs, Location::current());
}

}  // namespace gradus::detail
