// The steps that the Boltzmann machines share.
#pragma once

#include <gradus/extend.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/random.hpp>
#include <gradus/reduce.hpp>

namespace gradus::detail {

// 1 with each probability, and otherwise 0.
inline Tensor flip_coins(const Tensor& probabilities) {
  return (rand_like(probabilities) < probabilities).to(probabilities.dtype());
}

// The mean energy of the data less that of the model's own states, which `run` reaches from the
// data or from `chains`. Lowering it makes the data likelier.
template <class Energy, class Run>
Tensor energy_gap(const Energy& energy, const Run& run, const Tensor& data, const Tensor& chains) {
  if (chains.defined() && !extend::is_buffer(chains)) {
    extend::fail("chains must be a buffer: make it with extend::buffer(states)");
  }
  const Tensor dreams = run(chains.defined() ? chains : data);
  Tensor gap = mean(energy(data)) - mean(energy(dreams));
  if (chains.defined()) chains.assign(dreams);
  return gap;
}

}  // namespace gradus::detail
