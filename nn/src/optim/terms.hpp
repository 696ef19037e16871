// The terms that several optimizers' rules have in common.
#pragma once

#include <gradus/extend.hpp>
#include <gradus/pointwise.hpp>

namespace gradus::detail {

// The gradient of the loss plus weight_decay * |parameter|^2 / 2.
inline Tensor penalised_gradient(const Tensor& parameter, double weight_decay) {
  return weight_decay == 0 ? parameter.grad() : parameter.grad() + weight_decay * parameter;
}

// Module::to may have converted or moved the parameter since the optimizer was made.
inline void keep_like(const Tensor& moment, const Tensor& term) {
  if (moment.dtype() != term.dtype()) extend::convert_in_place(moment, term.dtype());
  if (moment.device() != term.device()) extend::convert_in_place(moment, term.device());
}

// moment = decay * moment + term. While the terms are zero, a moment sinks into the subnormal
// numbers, where rounding holds it for ever and arithmetic is slow, so those are flushed.
inline void decay_and_add(const Tensor& moment, double decay, const Tensor& term) {
  keep_like(moment, term);
  moment.assign(extend::flush_subnormals(decay * moment + term));
}

}  // namespace gradus::detail
