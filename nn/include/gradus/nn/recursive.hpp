// Recursive networks: joining two vectors into one, and doing so all the way up a tree.
#pragma once

#include <functional>
#include <gradus/nn/linear.hpp>
#include <string>

namespace gradus::nn {

/// y[k] = a^T weight[k] b + bias[k], from [..., in1_features] and [..., in2_features] to
/// [..., out_features]. The parameters start uniform within 1 / sqrt(in1_features) of zero.
class Bilinear : public Module {
 public:
  Bilinear(Integer in1_features, Integer in2_features, Integer out_features,
           LinearOptions options = {}, Location where = Location::current());

  Tensor operator()(const Tensor& a, const Tensor& b, Location where = Location::current()) const;
  [[nodiscard]] std::string describe() const override;

  Tensor weight;  ///< [out_features, in1_features, in2_features]
  Tensor bias;    ///< [out_features], or undefined in a layer without one.
};

/// The neural tensor layer of Socher and others: tanh(c^T V c + W c + b), where c is `left` and
/// `right` [..., features] end to end. The result has their shape, so it can be joined in turn.
class NeuralTensor : public Module {
 public:
  explicit NeuralTensor(Integer features, Location where = Location::current());

  Tensor operator()(const Tensor& left, const Tensor& right,
                    Location where = Location::current()) const;
  [[nodiscard]] std::string describe() const override;

  Bilinear bilinear;  ///< V
  Linear linear;      ///< W and b
};

/// The vectors of all nodes [n, leaves + steps, features] of n binary trees, each of its own form.
/// The first nodes are `leaves` [n, leaves, features]. Step s of tree t adds the next node: `join`
/// of the two earlier ones whose numbers are in the i64 `children` [n, steps, 2] at [t][s]. Fill up
/// a smaller tree with any leaves and with steps {0, 0}. `join` takes the n trees at once.
Tensor fold_trees(const std::function<Tensor(const Tensor& left, const Tensor& right)>& join,
                  const Tensor& leaves, const Tensor& children,
                  Location where = Location::current());

}  // namespace gradus::nn
