// A linear layer with only the connections that it is given.
#pragma once

#include <gradus/nn/linear.hpp>
#include <string>

namespace gradus::nn {

/// A `Linear` with a weight for each column of the i64 `connections` [2, n], which holds an input
/// above an output. Time and memory grow with n, and not with in_features * out_features. Each
/// output's parameters start uniform within 1 / sqrt(its number of inputs) of zero.
class SparseLinear : public Module {
 public:
  SparseLinear(Integer in_features, Integer out_features, const Tensor& connections,
               LinearOptions options = {}, Location where = Location::current());

  Tensor forward(const Tensor& x) const override;
  [[nodiscard]] std::string describe() const override;

  Tensor weight;   ///< [n]
  Tensor bias;     ///< [out_features], or undefined in a layer without one.
  Tensor indices;  ///< The connections, as a buffer.

 private:
  std::int64_t in_features_, out_features_;
};

}  // namespace gradus::nn
