// The losses that compare each element of the input with the same element of the target.
#include <algorithm>
#include <cmath>
#include <gradus/custom_op.hpp>
#include <gradus/extend.hpp>
#include <gradus/fused.hpp>
#include <gradus/nn/losses.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>
#include <numbers>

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

Tensor require_variances(const Tensor& variance) {
  if (any(variance < 0)) extend::fail("a variance is negative: {:g}", min(variance).item());
  return variance;
}

Tensor require_signs(const Tensor& target) {
  if (any(abs(target) != 1))
    extend::fail("each target must be -1 or 1. From 0 or 1, use 2 * y - 1");
  return target;
}

// An op that returns its input once `require` has passed it. As an op, the check also runs under
// vmap and in a compiled step.
auto value_check(const char* name, Tensor (*require)(const Tensor&)) {
  const auto forward = [=](const Tensor& t) {
    const extend::Call call(name);
    return require(t);
  };
  return custom_op(name, forward,
                   [](const Tensor& upstream, const Tensor& /*output*/, const Tensor& /*t*/) {
                     return upstream;
                   });
}

// `losses` times `weight`, if there is one. It may broadcast, but not the losses.
Tensor weighted_by(std::string_view name, const Tensor& weight, const Tensor& losses) {
  if (!weight.defined()) return losses;
  const Shape part = weight.shape(), whole = losses.shape();
  for (int axis = 1; axis <= part.rank(); ++axis) {
    if (axis > whole.rank() || (part[-axis] != 1 && part[-axis] != whole[-axis])) {
      extend::fail("{} has the shape {}, which does not broadcast to {}", name, part, whole);
    }
  }
  return extend::chain_product(weight.to(losses.dtype()), losses);
}

// The variance, ready to broadcast against the input.
Tensor matching_variance(const Tensor& input, const Tensor& variance) {
  Shape one_per_row = input.shape();
  if (variance.shape() == one_per_row) return variance;
  if (one_per_row.rank() > 0) one_per_row.end()[-1] = 1;
  Tensor column = variance.rank() < input.rank() ? unsqueeze(variance, -1) : variance;
  if (column.shape() != one_per_row) {
    extend::fail("the variance must have the shape {} or {}, but has {}", input.shape(),
                 one_per_row, variance.shape());
  }
  return column;
}

}  // namespace

Tensor mse_loss(const Tensor& input, const Tensor& target, LossOptions options, Location where) {
  const extend::Call call("mse_loss", where);
  return detail::reduce_losses(square(input - matching_target(input, target)), options.reduction);
}

Tensor l1_loss(const Tensor& input, const Tensor& target, LossOptions options, Location where) {
  const extend::Call call("l1_loss", where);
  return detail::reduce_losses(abs(input - matching_target(input, target)), options.reduction);
}

Tensor huber_loss(const Tensor& input, const Tensor& target, HuberOptions options, Location where) {
  const extend::Call call("huber_loss", where);
  detail::require_above_zero("delta", options.delta);
  const Tensor losses = extend::huber(input, matching_target(input, target), options.delta);
  return detail::reduce_losses(losses, options.reduction);
}

Tensor gaussian_nll_loss(const Tensor& input, const Tensor& target, const Tensor& variance,
                         GaussianNLLOptions options, Location where) {
  const extend::Call call("gaussian_nll_loss", where);
  detail::require_non_negative("eps", options.eps);
  const Tensor error = input - matching_target(input, target);
  static const auto checked = value_check("gaussian_nll_loss", require_variances);
  const Tensor given = checked(matching_variance(input, variance));
  // A variance that has collapsed keeps its gradient, so that it can recover.
  const Tensor floored =
      gradus::where(given < options.eps, given - detach(given) + options.eps, given);
  const Tensor losses = 0.5 * (log(floored) + square(error) / floored);
  const double constant = std::log(2 * std::numbers::pi) / 2;
  return detail::reduce_losses(options.full ? losses + constant : losses, options.reduction);
}

Tensor kl_div(const Tensor& input, const Tensor& target, KLDivOptions options, Location where) {
  const extend::Call call("kl_div", where);
  const Tensor y = matching_target(input, target);
  const Tensor losses = options.log_target ? extend::chain_product(exp(y), y - input)
                                           : extend::chain_product(y, log(y) - input);
  if (options.reduction != Reduction::batchmean)
    return detail::reduce_losses(losses, options.reduction);
  return sum(losses) / (input.rank() == 0 ? 1 : std::max<std::int64_t>(input.shape()[0], 1));
}

Tensor hinge_loss(const Tensor& input, const Tensor& target, HingeOptions options, Location where) {
  const extend::Call call("hinge_loss", where);
  detail::require_finite("margin", options.margin);
  static const auto checked = value_check("hinge_loss", require_signs);
  const Tensor y = checked(matching_target(input, target));
  return detail::reduce_losses(relu(options.margin - y * input), options.reduction);
}

Tensor hinge_embedding_loss(const Tensor& input, const Tensor& target, HingeOptions options,
                            Location where) {
  const extend::Call call("hinge_embedding_loss", where);
  detail::require_finite("margin", options.margin);
  static const auto checked = value_check("hinge_embedding_loss", require_signs);
  const Tensor y = checked(matching_target(input, target));
  return detail::reduce_losses(gradus::where(y > 0, input, relu(options.margin - input)),
                               options.reduction);
}

Tensor binary_cross_entropy(const Tensor& input, const Tensor& target,
                            BinaryCrossEntropyOptions options, Location where) {
  const extend::Call call("binary_cross_entropy", where);
  const Tensor y = matching_target(input, target);
  static const auto checked = value_check("binary_cross_entropy", require_probabilities);
  const Tensor p = checked(input);
  // A sigmoid rounds to exactly 0 or 1 long before its logit is infinite.
  constexpr double least_log = -100;
  const Tensor log_yes = maximum(log(p), least_log);
  const Tensor log_no = maximum(log1p(-p), least_log);
  const Tensor losses = (y - 1) * log_no - y * log_yes;
  return detail::reduce_losses(weighted_by("weight", options.weight, losses), options.reduction);
}

Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        BinaryLogitsOptions options, Location where) {
  const extend::Call call("binary_cross_entropy_with_logits", where);
  Tensor y = matching_target(logits, target);
  if (y.dtype() < logits.dtype()) y = y.to(logits.dtype());  // so that pos_weight is not rounded
  const Tensor losses =
      extend::logistic_loss(logits, weighted_by("pos_weight", options.pos_weight, y), y);
  return detail::reduce_losses(weighted_by("weight", options.weight, losses), options.reduction);
}

}  // namespace gradus::nn
