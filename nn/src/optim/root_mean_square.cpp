// Adagrad and RMSprop, which divide each gradient by the root of its past squares.
#include <gradus/create.hpp>
#include <gradus/extend.hpp>
#include <gradus/nn/optimizers.hpp>
#include <gradus/pointwise.hpp>

#include "checks.hpp"
#include "optim/terms.hpp"

namespace gradus::nn {

Adagrad::Adagrad(const ParameterGroups& parameters, AdagradOptions options, Location where)
    : Optimizer("Adagrad", parameters, options.lr, options.weight_decay, where), options_(options) {
  const extend::Call call("Adagrad", where);
  detail::require_non_negative("lr_decay", options.lr_decay);
  detail::require_non_negative("initial_accumulator_value", options.initial_accumulator_value);
  detail::require_non_negative("eps", options.eps);
  for (const Tensor& parameter : this->parameters()) {
    const std::size_t index = histories_.size();
    const Tensor start = zeros_like(parameter) + options.initial_accumulator_value;
    histories_.push_back(
        {.steps = buffer(index, "step", Tensor(0.0)), .sum = buffer(index, "sum", start)});
  }
}

std::vector<double> Adagrad::hyperparameters() const {
  return {options_.lr_decay, options_.initial_accumulator_value, options_.eps};
}

void Adagrad::update(std::size_t index, const Tensor& parameter, const Tensor& lr) const {
  const auto& [steps, sum] = histories_[index];
  const Tensor gradient = detail::penalised_gradient(parameter, weight_decay(index));
  const Tensor step_size = (lr / (1 + steps * options_.lr_decay)).to(parameter.dtype());
  steps.assign(steps + 1);
  detail::decay_and_add(sum, 1, square(gradient));
  parameter.assign(parameter - step_size * (gradient / (sqrt(sum) + options_.eps)));
}

RMSprop::RMSprop(const ParameterGroups& parameters, RMSpropOptions options, Location where)
    : Optimizer("RMSprop", parameters, options.lr, options.weight_decay, where), options_(options) {
  const extend::Call call("RMSprop", where);
  const bool forgets = options.alpha >= 0 && options.alpha < 1;
  if (!forgets) extend::fail("alpha must be in [0, 1), but is {}", options.alpha);
  detail::require_non_negative("eps", options.eps);
  detail::require_non_negative("momentum", options.momentum);
  for (const Tensor& parameter : this->parameters()) {
    const auto moment = [&](const char* name, bool is_used) {
      return is_used ? buffer(histories_.size(), name, zeros_like(parameter)) : Tensor();
    };
    histories_.push_back({.mean_square = moment("square_avg", true),
                          .mean = moment("grad_avg", options.centered),
                          .velocity = moment("momentum_buffer", options.momentum != 0)});
  }
}

std::vector<double> RMSprop::hyperparameters() const {
  return {options_.alpha, options_.eps, options_.momentum, options_.centered ? 1.0 : 0.0};
}

void RMSprop::update(std::size_t index, const Tensor& parameter, const Tensor& lr) const {
  const auto& [mean_square, mean, velocity] = histories_[index];
  const double alpha = options_.alpha;
  const Tensor gradient = detail::penalised_gradient(parameter, weight_decay(index));
  detail::decay_and_add(mean_square, alpha, (1 - alpha) * square(gradient));
  if (mean.defined()) detail::decay_and_add(mean, alpha, (1 - alpha) * gradient);
  // Under a steady gradient, rounding can take the variance below 0.
  const Tensor spread = mean.defined() ? relu(mean_square - square(mean)) : mean_square;

  const Tensor direction = gradient / (sqrt(spread) + options_.eps);
  if (velocity.defined()) detail::decay_and_add(velocity, options_.momentum, direction);
  parameter.assign(parameter - lr * (velocity.defined() ? velocity : direction));
}

}  // namespace gradus::nn
