// Gradient descent with momentum.
#include <gradus/create.hpp>
#include <gradus/extend.hpp>
#include <gradus/nn/optimizers.hpp>
#include <gradus/pointwise.hpp>

#include "checks.hpp"
#include "optim/terms.hpp"

namespace gradus::nn {

SGD::SGD(const std::vector<Tensor>& parameters, SGDOptions options, Location where)
    : Optimizer("SGD", parameters, options.lr, where), options_(options) {
  const extend::Call call("SGD", where);
  detail::require_non_negative("momentum", options.momentum);
  detail::require_non_negative("weight_decay", options.weight_decay);
  if (options.momentum == 0) return;
  for (const Tensor& parameter : this->parameters()) {
    const Tensor zero = zeros(parameter.shape(), parameter.dtype());
    velocities_.push_back(buffer(velocities_.size(), "momentum_buffer", zero));
  }
}

void SGD::update(std::size_t index, const Tensor& parameter, const Tensor& lr) const {
  Tensor direction = detail::penalised_gradient(parameter, options_.weight_decay);
  if (options_.momentum != 0) {
    detail::decay_and_add(velocities_[index], options_.momentum, direction);
    direction = velocities_[index];
  }
  parameter.assign(parameter - lr * direction);
}

}  // namespace gradus::nn
