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
  if (options.momentum == 0) return;
  for (const Tensor& parameter : this->parameters()) {
    const Tensor zero = zeros_like(parameter);
    velocities_.push_back(buffer(velocities_.size(), "momentum_buffer", zero));
  }
}

void SGD::update(std::size_t index, const Tensor& parameter, const Tensor& lr) const {
  Tensor direction = detail::penalised_gradient(parameter, weight_decay(index));
  if (options_.momentum != 0) {
    const Tensor& velocity = velocities_[index];
    detail::decay_and_add(velocity, options_.momentum, direction);
    direction = options_.nesterov ? direction + options_.momentum * velocity : velocity;
  }
  parameter.assign(parameter - lr * direction);
}

}  // namespace gradus::nn
