// The losses that compare each element of the input with the same element of the target.
#include <gradus/custom_op.hpp>
#include <gradus/extend.hpp>
#include <gradus/nn/losses.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/reduce.hpp>

#include "checks.hpp"
#include "losses/reduction.hpp"

namespace gradus::nn {
namespace {

// The target as floats, once it is known to fit the input.
Tensor matching_target(const Tensor& input, const Tensor& target) {
  detail::require_floating("the input", input.dtype());
  if (input.shape() != target.shape()) {
    extend::fail(
        "the input has shape {} and the target {}. Losses do not broadcast: reshape one of them",
        input.shape(), target.shape());
  }
  return is_floating(target.dtype()) ? target : target.to(input.dtype());
}

Tensor require_probabilities(const Tensor& p) {
  if (p.numel() == 0) return p;
  const double least = min(p).item(), most = max(p).item();
  if (least < 0 || most > 1) {
    extend::fail(
        "probabilities must be in [0, 1], but the input spans [{:g}, {:g}]. For logits, use "
        "binary_cross_entropy_with_logits",
        least, most);
  }
  return p;
}

// The check is an op, so that it also runs under vmap and in a compiled step.
Tensor checked_probabilities(const Tensor& p) {
  static const auto check = custom_op("binary_cross_entropy", require_probabilities,
                                      [](const Tensor& upstream, const Tensor& /*output*/,
                                         const Tensor& /*p*/) { return upstream; });
  return check(p);
}

}  // namespace

Tensor mse_loss(const Tensor& input, const Tensor& target, LossOptions options, Location where) {
  const extend::Call call("mse_loss", where);
  return detail::reduce_losses(square(input - matching_target(input, target)), options.reduction);
}

Tensor binary_cross_entropy(const Tensor& input, const Tensor& target, LossOptions options,
                            Location where) {
  const extend::Call call("binary_cross_entropy", where);
  const Tensor y = matching_target(input, target);
  const Tensor p = checked_probabilities(input);
  // A sigmoid rounds to exactly 0 or 1 long before its logit is infinite.
  constexpr double least_log = -100;
  const Tensor log_yes = maximum(log(p), least_log);
  const Tensor log_no = maximum(log1p(-p), least_log);
  return detail::reduce_losses((y - 1) * log_no - y * log_yes, options.reduction);
}

Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        LossOptions options, Location where) {
  const extend::Call call("binary_cross_entropy_with_logits", where);
  const Tensor y = matching_target(logits, target);
  // -log sigmoid(x) = softplus(-x). The shorter softplus(x) - x y cancels to 0 at a large x.
  const Tensor if_yes = extend::chain_product(y, softplus(-logits));
  const Tensor if_no = extend::chain_product(1 - y, softplus(logits));
  return detail::reduce_losses(if_yes + if_no, options.reduction);
}

}  // namespace gradus::nn
