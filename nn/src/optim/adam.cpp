// Adam, of Kingma and Ba, and AdamW, of Loshchilov and Hutter.
#include <gradus/create.hpp>
#include <gradus/extend.hpp>
#include <gradus/nn/optimizers.hpp>
#include <gradus/pointwise.hpp>

#include "checks.hpp"
#include "optim/terms.hpp"

namespace gradus::nn {
namespace {

const char* name_of_adam(const AdamOptions& options) {
  return options.decoupled_weight_decay ? "AdamW" : "Adam";
}

}  // namespace

Adam::Adam(const ParameterGroups& parameters, AdamOptions options, Location where)
    : Optimizer(name_of_adam(options), parameters, options.lr, options.weight_decay, where),
      options_(options) {
  const extend::Call call(name_of_adam(options), where);
  for (const double beta : {options.betas.first, options.betas.second}) {
    const bool forgets = beta >= 0 && beta < 1;
    if (!forgets) extend::fail("betas must be in [0, 1), but one is {}", beta);
  }
  detail::require_non_negative("eps", options.eps);
  for (const Tensor& parameter : this->parameters()) {
    const std::size_t index = histories_.size();
    const Tensor zero = zeros_like(parameter);
    histories_.push_back({.steps = buffer(index, "step", Tensor(0.0)),
                          .mean = buffer(index, "exp_avg", zero),
                          .mean_square = buffer(index, "exp_avg_sq", zero)});
    if (options.amsgrad) histories_.back().largest = buffer(index, "max_exp_avg_sq", zero);
  }
}

std::vector<double> Adam::hyperparameters() const {
  return {options_.betas.first, options_.betas.second, options_.eps, options_.amsgrad ? 1.0 : 0.0,
          options_.decoupled_weight_decay ? 1.0 : 0.0};
}

void Adam::update(std::size_t index, const Tensor& parameter, const Tensor& lr) const {
  const auto& [steps, mean, mean_square, largest] = histories_[index];
  const auto [beta1, beta2] = options_.betas;
  const bool shrinks = options_.decoupled_weight_decay && weight_decay(index) != 0;
  const Tensor gradient = detail::penalised_gradient(parameter, shrinks ? 0 : weight_decay(index));
  steps.assign(steps + 1);
  detail::decay_and_add(mean, beta1, (1 - beta1) * gradient);
  detail::decay_and_add(mean_square, beta2, (1 - beta2) * square(gradient));
  if (options_.amsgrad) {
    detail::keep_like(largest, mean_square);
    largest.assign(maximum(largest, mean_square));
  }

  // Each mean is short by a factor c = 1 - beta^steps. Correcting the scalars spares two passes:
  // (m / c1) / (sqrt(v / c2) + eps) = (sqrt(c2) / c1) m / (sqrt(v) + eps sqrt(c2)).
  const Tensor root_c2 = sqrt(1 - pow(beta2, steps));
  const Tensor step_size = (lr * root_c2 / (1 - pow(beta1, steps))).to(parameter.dtype());
  const Tensor eps = (options_.eps * root_c2).to(parameter.dtype());
  const Tensor start = shrinks ? (1 - lr * weight_decay(index)) * parameter : parameter;
  parameter.assign(start -
                   step_size * (mean / (sqrt(options_.amsgrad ? largest : mean_square) + eps)));
}

AdamW::AdamW(const ParameterGroups& parameters, AdamWOptions options, Location where)
    : Adam(parameters,
           {options.lr, options.betas, options.eps, options.weight_decay, options.amsgrad,
            /*decoupled_weight_decay=*/true},
           where) {}

}  // namespace gradus::nn
