// Networks whose units all feed each other: Hopfield's memory, and the Boltzmann machine.
#pragma once

#include <cstdint>
#include <gradus/nn/module.hpp>
#include <string>

namespace gradus::nn {

/// A memory of patterns of -1 and 1, which it recalls from damaged copies. It holds about
/// 0.14 * units random patterns, and fewer that resemble each other. No gradient passes it.
class Hopfield : public Module {
 public:
  explicit Hopfield(Integer units, Location where = Location::current());

  /// Adds `patterns` [..., units] of -1 and 1, by Hebb's rule.
  void store(const Tensor& patterns, Location where = Location::current()) const;

  /// -s^T weight s / 2, for each of `states` [..., units].
  [[nodiscard]] Tensor energy(const Tensor& states, Location where = Location::current()) const;

  /// Gives each unit in turn the sign of its input, which never raises the energy.
  [[nodiscard]] Tensor sweep(const Tensor& states, Location where = Location::current()) const;

  /// Sweeps the signs of `cues` [..., units], with 0 for unknown, until nothing changes. That takes
  /// reading values, so under `compile` call `sweep` a fixed number of times instead.
  Tensor forward(const Tensor& cues) const override;
  [[nodiscard]] std::string describe() const override;

  Tensor
      weight;  ///< A buffer [units, units]: the sum of p p^T over the patterns, off the diagonal.
};

/// A distribution exp(-energy) / Z over units of 0 or 1, the visible ones first. Any two are
/// joined.
class BoltzmannMachine : public Module {
 public:
  BoltzmannMachine(Integer visible, Integer hidden, Location where = Location::current());

  /// -s^T weight s / 2 - bias^T s, for each of `states` [..., visible + hidden].
  [[nodiscard]] Tensor energy(const Tensor& states, Location where = Location::current()) const;

  /// `states` after `sweeps` of Gibbs sampling, each of which draws every unit in turn.
  [[nodiscard]] Tensor gibbs(const Tensor& states, Integer sweeps = 1,
                             Location where = Location::current()) const;

  /// Whole states for `visible` [..., visible], whose hidden units have had `sweeps` to fit them.
  [[nodiscard]] Tensor complete(const Tensor& visible, Integer sweeps = 10,
                                Location where = Location::current()) const;

  /// The mean energy of `complete(visible)`, less that of the machine running free for `sweeps`.
  /// Its gradient estimates that of the negative log-likelihood; its value means little. The free
  /// run starts at the data, or goes on in `chains`, a buffer [n, visible + hidden], if there is
  /// one.
  [[nodiscard]] Tensor contrastive_divergence(const Tensor& visible, Integer sweeps = 10,
                                              const Tensor& chains = {},
                                              Location where = Location::current()) const;
  [[nodiscard]] std::string describe() const override;

  Tensor weight;  ///< [units, units]. Only its symmetric part off the diagonal counts.
  Tensor bias;    ///< [units]

 private:
  [[nodiscard]] Tensor sample_from(std::int64_t first_unit, const Tensor& states,
                                   std::int64_t sweeps) const;

  std::int64_t visible_;
};

}  // namespace gradus::nn
