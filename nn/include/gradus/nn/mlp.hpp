// The multilayer perceptron.
#pragma once

#include <cstdint>
#include <gradus/nn/activations.hpp>
#include <gradus/nn/containers.hpp>
#include <vector>

namespace gradus::nn {

/// A `Linear` from each width to the next, with `activation` between them and none after the last.
/// `MLP({2, 8, 1}, Tanh{})` is `Sequential(Linear(2, 8), Tanh{}, Linear(8, 1))`.
class MLP : public Sequential {
 public:
  explicit MLP(const std::vector<std::int64_t>& widths, const AnyModule& activation = ReLU{},
               Location where = Location::current());

  /// `nn::clone(*this)`, which `auto` can receive.
  [[nodiscard]] MLP clone(Location where = Location::current()) const {
    return nn::clone(*this, where);
  }
};

}  // namespace gradus::nn
