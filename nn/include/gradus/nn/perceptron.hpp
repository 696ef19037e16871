// Rosenblatt's perceptron, which learns with no gradient.
#pragma once

#include <gradus/nn/linear.hpp>
#include <string>

namespace gradus::nn {

/// heaviside(x weight^T + bias), from [..., in_features] to [..., out_features] of 0 or 1. Its
/// parameters start at zero.
class Perceptron : public Linear {
 public:
  explicit Perceptron(Integer in_features, Integer out_features = 1, LinearOptions options = {},
                      Location where = Location::current());

  Tensor forward(const Tensor& x) const override;
  [[nodiscard]] std::string describe() const override;

  /// One step of the perceptron rule, weight += lr (target - output)^T x, for `x` [n, in_features]
  /// and a `target` [n, out_features] of 0 or 1. It returns the number of outputs that were wrong,
  /// which comes to 0 in finitely many steps if a hyperplane parts the classes.
  Tensor learn(const Tensor& x, const Tensor& target, double lr = 1,
               Location where = Location::current()) const;

  /// `nn::clone(*this)`, which `auto` can receive.
  [[nodiscard]] Perceptron clone(Location where = Location::current()) const {
    return nn::clone(*this, where);
  }
};

}  // namespace gradus::nn
