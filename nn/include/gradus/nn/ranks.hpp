// What training needs of a job of several processes. `World`, of gradus::distributed, provides it.
#pragma once

#include <gradus/nn/module.hpp>
#include <string_view>
#include <vector>

namespace gradus::nn {

/// The processes, or ranks, that train one model on different rows. Every rank must make the same
/// calls in the same order, except for `rank` and `size`. If they do not, each gets an error.
class Ranks {
 public:
  Ranks() = default;
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  virtual ~Ranks() = default;

  /// The number of this process, from 0, and how many there are.
  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;

  /// The `t` of rank 0, untracked. Its shape and dtype must be the same on all.
  [[nodiscard]] virtual Tensor broadcast(const Tensor& t,
                                         Location where = Location::current()) const = 0;

  /// Gives the parameters and the buffers the values that they have on rank 0.
  virtual void broadcast(const Module& model, Location where = Location::current()) const = 0;

  /// The sum of every rank's `t`, untracked. Booleans and bytes are counted in i64.
  [[nodiscard]] virtual Tensor sum(const Tensor& t, Location where = Location::current()) const = 0;

  /// Turns the gradients of each rank's mean loss over its `rows` into those of the mean over all
  /// the rows. A rank that has no rows, or no gradient for a parameter, adds nothing. A parameter
  /// that is frozen, or that has a gradient on no rank, is left as it is.
  virtual void average_gradients(const std::vector<Tensor>& parameters,
                                 const Operand& rows) const = 0;

  /// An error on every rank, with the first line that differs, unless all give the same `text`.
  virtual void require_same(std::string_view text, Location where = Location::current()) const = 0;
};

}  // namespace gradus::nn
