// Adam, of Kingma and Ba.
#include <gradus/create.hpp>
#include <gradus/extend.hpp>
#include <gradus/nn/optimizers.hpp>
#include <gradus/pointwise.hpp>

#include "checks.hpp"
#include "optim/terms.hpp"

namespace gradus::nn {

Adam::Adam(const std::vector<Tensor>& parameters, AdamOptions options, Location where)
    : Optimizer("Adam", parameters, options.lr, where), options_(options) {
  const extend::Call call("Adam", where);
  for (const double beta : {options.betas.first, options.betas.second}) {
    const bool forgets = beta >= 0 && beta < 1;
    if (!forgets) extend::fail("betas must be in [0, 1), but one is {}", beta);
  }
  detail::require_non_negative("eps", options.eps);
  detail::require_non_negative("weight_decay", options.weight_decay);
  for (const Tensor& parameter : this->parameters()) {
    const std::size_t index = histories_.size();
    const Tensor zero = zeros(parameter.shape(), parameter.dtype());
    histories_.push_back({.steps = buffer(index, "step", Tensor(0.0)),
                          .mean = buffer(index, "exp_avg", zero),
                          .mean_square = buffer(index, "exp_avg_sq", zero)});
  }
}

void Adam::update(std::size_t index, const Tensor& parameter, const Tensor& lr) const {
  const auto& [steps, mean, mean_square] = histories_[index];
  const auto [beta1, beta2] = options_.betas;
  const Tensor gradient = detail::penalised_gradient(parameter, options_.weight_decay);
  steps.assign(steps + 1);
  detail::decay_and_add(mean, beta1, (1 - beta1) * gradient);
  detail::decay_and_add(mean_square, beta2, (1 - beta2) * square(gradient));

  // Each mean is short by a factor c = 1 - beta^steps. Correcting the scalars spares two passes:
  // (m / c1) / (sqrt(v / c2) + eps) = (sqrt(c2) / c1) m / (sqrt(v) + eps sqrt(c2)).
  const Tensor root_c2 = sqrt(1 - pow(beta2, steps));
  const Tensor step_size = (lr * root_c2 / (1 - pow(beta1, steps))).to(parameter.dtype());
  const Tensor eps = (options_.eps * root_c2).to(parameter.dtype());
  parameter.assign(parameter - step_size * (mean / (sqrt(mean_square) + eps)));
}

}  // namespace gradus::nn
