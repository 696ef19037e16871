// Hopfield's memory and the Boltzmann machine: one energy, descended or sampled a unit at a time.
#include <gradus/create.hpp>
#include <gradus/extend.hpp>
#include <gradus/indexing.hpp>
#include <gradus/matmul.hpp>
#include <gradus/nn/hopfield.hpp>
#include <gradus/random.hpp>
#include <gradus/rearrange.hpp>

#include "checks.hpp"
#include "layers/sampling.hpp"

namespace gradus::nn {
namespace {

Tensor symmetric_couplings(const Tensor& weight) {
  const Tensor upper = triu(weight + transpose(weight), 1) / 2;
  return upper + transpose(upper);
}

Tensor states_for(const Tensor& weight, const Tensor& states) {
  detail::require_last_axis("the states", states, weight.shape()[0]);
  return states.to(weight.dtype());
}

Tensor pair_energy(const Tensor& couplings, const Tensor& states) {
  return -0.5 * sum(matmul(states, couplings) * states, -1);
}

// Sets each unit from `first` on to rule(its number, its input). Each sees the changes before it.
template <class Rule>
Tensor update_in_turn(const Tensor& couplings, Tensor states, std::int64_t first,
                      const Rule& rule) {
  for (std::int64_t unit = first; unit < couplings.shape()[0]; ++unit) {
    states = select_scatter(states, rule(unit, matmul(states, couplings[unit])), -1, unit);
  }
  return states;
}

}  // namespace

Hopfield::Hopfield(Integer units, Location where) {
  const extend::Call call("Hopfield", where);
  detail::require_at_least("units", units.value, 1);
  weight = buffer("weight", zeros({units, units}));
}

void Hopfield::store(const Tensor& patterns, Location where) const {
  const extend::Call call("Hopfield", where);
  const Tensor rows = reshape(states_for(weight, patterns), {-1, weight.shape()[0]});
  if (any(abs(rows) != 1))
    extend::fail("a pattern must hold only -1 and 1. From 0 or 1, use 2 * p - 1");
  weight.assign(weight + symmetric_couplings(matmul(transpose(rows), rows)));
}

Tensor Hopfield::energy(const Tensor& states, Location where) const {
  const extend::Call call("Hopfield", where);
  return pair_energy(weight, states_for(weight, states));
}

Tensor Hopfield::sweep(const Tensor& states, Location where) const {
  const extend::Call call("Hopfield", where);
  const Tensor before = detach(states_for(weight, states));
  return update_in_turn(weight, before, 0, [&](std::int64_t unit, const Tensor& input) {
    return gradus::where(input == 0, select(before, -1, unit), sign(input));
  });
}

Tensor Hopfield::forward(const Tensor& cues) const {
  const extend::Call call("Hopfield");
  Tensor states = sign(states_for(weight, cues));
  // Each change lowers the energy, so only weights that were assigned by hand can cycle.
  constexpr int most_sweeps = 1000;
  for (int count = 0; count < most_sweeps; ++count) {
    const Tensor before = std::exchange(states, sweep(states));
    if (all(states == before)) return states;
  }
  extend::fail("it has not settled in {} sweeps: weight must be symmetric, with a zero diagonal",
               most_sweeps);
}

std::string Hopfield::describe() const { return fmt::format("Hopfield({})", weight.shape()[0]); }

BoltzmannMachine::BoltzmannMachine(Integer visible, Integer hidden, Location where)
    : visible_(visible.value) {
  const extend::Call call("BoltzmannMachine", where);
  detail::require_at_least("visible", visible.value, 1);
  detail::require_at_least("hidden", hidden.value, 0);
  const std::int64_t units = Shape{visible}.numel() + Shape{hidden}.numel();
  weight = parameter("weight", symmetric_couplings(0.1 * randn({units, units})));
  bias = parameter("bias", zeros({units}));
}

Tensor BoltzmannMachine::energy(const Tensor& states, Location where) const {
  return call(where, [&] {
    const extend::Call inside("BoltzmannMachine");
    const Tensor s = states_for(weight, states);
    return pair_energy(symmetric_couplings(weight), s) - matmul(s, bias);
  });
}

Tensor BoltzmannMachine::sample_from(std::int64_t first_unit, const Tensor& states,
                                     std::int64_t sweeps) const {
  detail::require_at_least("sweeps", sweeps, 1);
  const NoGrad no_grad;
  const Tensor couplings = symmetric_couplings(weight);
  Tensor s = states_for(weight, states);
  for (std::int64_t count = 0; count < sweeps; ++count) {
    s = update_in_turn(couplings, s, first_unit, [&](std::int64_t unit, const Tensor& input) {
      return detail::flip_coins(sigmoid(input + bias[unit]));
    });
  }
  return s;
}

Tensor BoltzmannMachine::gibbs(const Tensor& states, Integer sweeps, Location where) const {
  const extend::Call call("BoltzmannMachine", where);
  return sample_from(0, states, sweeps.value);
}

Tensor BoltzmannMachine::complete(const Tensor& visible, Integer sweeps, Location where) const {
  const extend::Call call("BoltzmannMachine", where);
  detail::require_last_axis("the visible units", visible, visible_);
  return sample_from(visible_, pad(detach(visible), {0, bias.numel() - visible_}), sweeps.value);
}

Tensor BoltzmannMachine::contrastive_divergence(const Tensor& visible, Integer sweeps,
                                                const Tensor& chains, Location where) const {
  const extend::Call call("BoltzmannMachine", where);
  return detail::energy_gap([&](const Tensor& states) { return energy(states, where); },
                            [&](const Tensor& states) { return gibbs(states, sweeps); },
                            complete(visible, sweeps), chains);
}

std::string BoltzmannMachine::describe() const {
  return fmt::format("BoltzmannMachine({}, {})", visible_, bias.numel() - visible_);
}

}  // namespace gradus::nn
