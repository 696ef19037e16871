// Gradient descent with momentum.
#include <gradus/create.hpp>
#include <gradus/extend.hpp>
#include <gradus/nn/optimizers.hpp>
#include <gradus/pointwise.hpp>

#include "checks.hpp"
#include "optim/terms.hpp"

namespace gradus::nn {

SGD::SGD(const ParameterGroups& parameters, SGDOptions options, Location where)
    : Optimizer("SGD", parameters, options.lr, options.weight_decay, where), options_(options) {
  const extend::Call call("SGD", where);
  detail::require_non_negative("momentum", options.momentum);
  if (options.nesterov && options.momentum == 0) extend::fail("nesterov needs a momentum above 0");
  detail::require_fraction("dampening", options.dampening);
  if (options.nesterov && options.dampening != 0) extend::fail("nesterov allows no dampening");
  if (options.momentum == 0) return;
  for (const Tensor& parameter : this->parameters()) {
    const Tensor zero = zeros_like(parameter);
    velocities_.push_back(buffer(velocities_.size(), "momentum_buffer", zero));
    if (options.dampening != 0) steps_.push_back(buffer(steps_.size(), "step", Tensor(0.0)));
  }
}

std::vector<double> SGD::hyperparameters() const {
  return {options_.momentum, options_.dampening, options_.nesterov ? 1.0 : 0.0};
}

void SGD::update(std::size_t index, const Tensor& parameter, const Tensor& lr) const {
  Tensor direction = detail::penalised_gradient(parameter, weight_decay(index));
  if (options_.momentum != 0) {
    const Tensor& velocity = velocities_[index];
    if (options_.dampening != 0) {
      direction *= (1 - options_.dampening * minimum(steps_[index], 1)).to(parameter.dtype());
      steps_[index].assign(steps_[index] + 1);
    }
    detail::decay_and_add(velocity, options_.momentum, direction);
    direction = options_.nesterov ? direction + options_.momentum * velocity : velocity;
  }
  parameter.assign(parameter - lr * direction);
}

}  // namespace gradus::nn
