// Limiting gradients before a step.
#include <gradus/extend.hpp>
#include <gradus/fused.hpp>
#include <gradus/nn/optimizers.hpp>
#include <gradus/pointwise.hpp>
#include <unordered_set>

namespace gradus::nn {
namespace {

// Each parameter that a step would move, once. The limit may be infinite.
std::vector<Tensor> to_clip(std::vector<Tensor> parameters, const char* name, double limit) {
  const bool is_usable = limit >= 0;
  if (!is_usable) extend::fail("{} must not be negative, but is {}", name, limit);
  std::unordered_set<const void*> seen;
  std::erase_if(parameters, [&](const Tensor& each) {
    if (!extend::is_variable(each))
      extend::fail("it takes the parameters, not their gradients or other results");
    return !each.requires_grad() || !each.has_grad() || !seen.insert(extend::identity(each)).second;
  });
  return parameters;
}

}  // namespace

Tensor clip_grad_norm_(const std::vector<Tensor>& parameters, double max_norm, Location where) {
  const extend::Call call("clip_grad_norm_", where);
  const std::vector<Tensor> due = to_clip(parameters, "max_norm", max_norm);
  Tensor squares(0.0);
  for (const Tensor& each : due) squares = squares + extend::square_sum(each.grad());
  Tensor length = sqrt(squares);
  const Tensor factor = minimum(max_norm / (length + 1e-6), 1);
  for (const Tensor& each : due) each.set_grad(each.grad() * factor.to(each.dtype()));
  return length;
}

void clip_grad_value_(const std::vector<Tensor>& parameters, double clip_value, Location where) {
  const extend::Call call("clip_grad_value_", where);
  for (const Tensor& each : to_clip(parameters, "clip_value", clip_value)) {
    each.set_grad(clamp(each.grad(), -clip_value, clip_value));
  }
}

}  // namespace gradus::nn
