// Pointwise functions as modules, to stand between the layers of a Sequential.
#pragma once

#include <gradus/nn/module.hpp>

namespace gradus::nn {

/// max(x, 0).
struct ReLU : Module {
  Tensor forward(const Tensor& x) const override;
};

/// tanh(x).
struct Tanh : Module {
  Tensor forward(const Tensor& x) const override;
};

/// 1 / (1 + exp(-x)).
struct Sigmoid : Module {
  Tensor forward(const Tensor& x) const override;
};

}  // namespace gradus::nn
