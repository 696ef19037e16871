// The fully connected layer.
#pragma once

#include <gradus/nn/module.hpp>
#include <string>

namespace gradus::nn {

/// Options of `Linear`.
struct LinearOptions {
  bool bias = true;
  DType dtype = default_dtype();
};

/// y = x weight^T + bias, from [..., in_features] to [..., out_features]. The parameters start
/// uniform within 1 / sqrt(in_features) of zero.
class Linear : public Module {
 public:
  Linear(Integer in_features, Integer out_features, LinearOptions options = {},
         Location where = Location::current());

  Tensor forward(const Tensor& x) const override;
  [[nodiscard]] std::string describe() const override;

  /// `nn::clone(*this)`, which `auto` can receive.
  [[nodiscard]] Linear clone(Location where = Location::current()) const {
    return nn::clone(*this, where);
  }

  Tensor weight;  ///< [out_features, in_features]. Change it with `assign`, not `=`.
  Tensor bias;    ///< [out_features], or undefined in a layer without one.
};

}  // namespace gradus::nn
