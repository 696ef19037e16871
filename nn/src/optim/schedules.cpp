// Learning rates as functions of the number of steps taken.
#include <gradus/extend.hpp>
#include <gradus/nn/schedules.hpp>
#include <gradus/pointwise.hpp>
#include <numbers>

#include "checks.hpp"

namespace gradus::nn {
namespace {

using Rule = LRScheduler::Rule;

Rule staircase(std::int64_t step_size, double gamma, Location where) {
  const extend::Call call("StepLR", where);
  detail::require_at_least("step_size", step_size, 1);
  detail::require_non_negative("gamma", gamma);
  return [=](const Tensor& steps, const Tensor& initial) {
    return initial * pow(gamma, floor(steps / step_size));
  };
}

Rule half_cosine(std::int64_t t_max, double eta_min, Location where) {
  const extend::Call call("CosineAnnealingLR", where);
  detail::require_at_least("t_max", t_max, 1);
  detail::require_non_negative("eta_min", eta_min);
  return [=](const Tensor& steps, const Tensor& initial) {
    return eta_min + (initial - eta_min) * square(cos(std::numbers::pi / 2 * steps / t_max));
  };
}

Rule ramp(LinearLROptions options, Location where) {
  const extend::Call call("LinearLR", where);
  detail::require_fraction("start_factor", options.start_factor);
  detail::require_fraction("end_factor", options.end_factor);
  detail::require_at_least("total_iters", options.total_iters, 1);
  return [=](const Tensor& steps, const Tensor& initial) {
    const Tensor done = minimum(steps / options.total_iters, 1);
    return initial * ((1 - done) * options.start_factor + done * options.end_factor);
  };
}

Rule in_turn(const std::vector<LRScheduler>& parts, const std::vector<std::int64_t>& milestones,
             Location location) {
  const extend::Call call("SequentialLR", location);
  if (parts.size() != milestones.size() + 1) {
    extend::fail("{} milestones need {} schedulers, not {}", milestones.size(),
                 milestones.size() + 1, parts.size());
  }
  for (std::size_t i = 0; i < milestones.size(); ++i) {
    detail::require_at_least("the next milestone", milestones[i], i == 0 ? 0 : milestones[i - 1]);
  }
  return [=](const Tensor& steps, const Tensor& initial) {
    Tensor rate = parts[0].rule()(steps, initial);
    for (std::size_t i = 0; i < milestones.size(); ++i) {
      const Tensor since = steps - milestones[i];
      rate = where(since >= 0, parts[i + 1].rule()(maximum(since, 0), initial), rate);
    }
    return rate;
  };
}

}  // namespace

LRScheduler::LRScheduler(const Optimizer& optimizer, Rule rule, Location where)
    : rates_(optimizer.rates()), rule_(std::move(rule)) {
  const extend::Call call("LRScheduler", where);
  if (!rule_) extend::fail("the rule is empty");
  steps_ = extend::buffer(Tensor(0.0), "steps");
  move_to(steps_);
}

void LRScheduler::step(Location where) const {
  const extend::Call call("LRScheduler", where);
  move_to(steps_ + 1);
}

void LRScheduler::move_to(const Tensor& steps) const {
  for (const auto& [current, initial] : rates_) current.assign(rule_(steps, initial));
  steps_.assign(steps);
}

StepLR::StepLR(const Optimizer& optimizer, Integer step_size, double gamma, Location where)
    : LRScheduler(optimizer, staircase(step_size.value, gamma, where), where) {}

CosineAnnealingLR::CosineAnnealingLR(const Optimizer& optimizer, Integer t_max, double eta_min,
                                     Location where)
    : LRScheduler(optimizer, half_cosine(t_max.value, eta_min, where), where) {}

LinearLR::LinearLR(const Optimizer& optimizer, LinearLROptions options, Location where)
    : LRScheduler(optimizer, ramp(options, where), where) {}

SequentialLR::SequentialLR(const Optimizer& optimizer, const std::vector<LRScheduler>& schedulers,
                           const std::vector<std::int64_t>& milestones, Location where)
    : LRScheduler(optimizer, in_turn(schedulers, milestones, where), where) {}

}  // namespace gradus::nn
