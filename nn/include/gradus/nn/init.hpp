// Starting values for parameters. Each function assigns to a variable or a buffer, and returns it.
#pragma once

#include <cstdint>
#include <gradus/tensor.hpp>

namespace gradus::nn::init {

/// The function that follows a layer.
enum class Nonlinearity : std::uint8_t { linear, sigmoid, tanh, relu, leaky_relu };

/// A weight [out, in, ...] has a fan-in of `in` and a fan-out of `out`, each times its other sizes.
enum class FanMode : std::uint8_t { fan_in, fan_out };

/// Options of `kaiming_uniform_` and `kaiming_normal_`. The defaults suit ReLU.
struct KaimingOptions {
  double a = 0;                    ///< The slope of `leaky_relu` below zero.
  FanMode mode = FanMode::fan_in;  ///< Steadies the outputs' variance; `fan_out` the gradients'.
  Nonlinearity nonlinearity = Nonlinearity::leaky_relu;
};

/// The factor by which weights should grow to make up for what `nonlinearity` loses.
double calculate_gain(Nonlinearity nonlinearity, double negative_slope = 0.01);

// NOLINTBEGIN(readability-identifier-naming): the final underscore marks a write, as in PyTorch

/// Uniform between `a` and `b`.
Tensor uniform_(const Tensor& t, double a = 0, double b = 1, Location where = Location::current());

/// Normal.
Tensor normal_(const Tensor& t, double mean = 0, double std = 1,
               Location where = Location::current());

/// Xavier (Glorot): mean 0 and standard deviation gain * sqrt(2 / (fan_in + fan_out)).
Tensor xavier_uniform_(const Tensor& t, double gain = 1, Location where = Location::current());
Tensor xavier_normal_(const Tensor& t, double gain = 1, Location where = Location::current());

/// He (Kaiming): mean 0 and standard deviation gain / sqrt(fan).
Tensor kaiming_uniform_(const Tensor& t, KaimingOptions options = {},
                        Location where = Location::current());
Tensor kaiming_normal_(const Tensor& t, KaimingOptions options = {},
                       Location where = Location::current());

// NOLINTEND(readability-identifier-naming)

}  // namespace gradus::nn::init
