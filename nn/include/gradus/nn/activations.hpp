// Activation functions, and the same as modules, to stand between the layers of a Sequential.
#pragma once

#include <cstdint>
#include <gradus/nn/module.hpp>
#include <string>

namespace gradus::nn {

/// How `gelu` computes the normal distribution function: exactly, or through tanh.
enum class Approximate : std::uint8_t { none, tanh };

/// Options of `gelu` and `GELU`.
struct GELUOptions {
  Approximate approximate = Approximate::none;
};

/// x above 0, and negative_slope * x elsewhere.
Tensor leaky_relu(const Tensor& x, double negative_slope = 0.01,
                  Location where = Location::current());

/// x above 0, and alpha * (exp(x) - 1) elsewhere.
Tensor elu(const Tensor& x, double alpha = 1, Location where = Location::current());

/// `elu`, scaled so that a mean of 0 and a variance of 1 carry from layer to layer.
Tensor selu(const Tensor& x, Location where = Location::current());

/// x times the probability that a standard normal draw is below x.
Tensor gelu(const Tensor& x, GELUOptions options = {}, Location where = Location::current());

/// x * sigmoid(x).
Tensor silu(const Tensor& x, Location where = Location::current());

/// x * tanh(softplus(x)).
Tensor mish(const Tensor& x, Location where = Location::current());

/// x limited to [min_val, max_val], with slope 0 at the bounds.
Tensor hardtanh(const Tensor& x, double min_val = -1, double max_val = 1,
                Location where = Location::current());

/// The step function: 1 above 0, and 0 elsewhere. Its slope is 0, so no gradient passes it.
Tensor heaviside(const Tensor& x, Location where = Location::current());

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

/// `selu`.
struct SELU : Module {
  Tensor forward(const Tensor& x) const override;
};

/// `silu`.
struct SiLU : Module {
  Tensor forward(const Tensor& x) const override;
};

/// `mish`.
struct Mish : Module {
  Tensor forward(const Tensor& x) const override;
};

/// `heaviside`.
struct Step : Module {
  Tensor forward(const Tensor& x) const override;
};

/// `leaky_relu`.
class LeakyReLU : public Module {
 public:
  explicit LeakyReLU(double negative_slope = 0.01, Location where = Location::current());

  Tensor forward(const Tensor& x) const override;
  [[nodiscard]] std::string describe() const override;

 private:
  double negative_slope_;
};

/// `elu`.
class ELU : public Module {
 public:
  explicit ELU(double alpha = 1, Location where = Location::current());

  Tensor forward(const Tensor& x) const override;
  [[nodiscard]] std::string describe() const override;

 private:
  double alpha_;
};

/// `gelu`.
class GELU : public Module {
 public:
  explicit GELU(GELUOptions options = {}) : options_(options) {}

  Tensor forward(const Tensor& x) const override;
  [[nodiscard]] std::string describe() const override;

 private:
  GELUOptions options_;
};

/// softplus(beta * x) / beta: a ReLU whose corner is the rounder the smaller beta is.
class Softplus : public Module {
 public:
  explicit Softplus(double beta = 1, Location where = Location::current());

  Tensor forward(const Tensor& x) const override;
  [[nodiscard]] std::string describe() const override;

 private:
  double beta_;
};

/// `hardtanh`.
class Hardtanh : public Module {
 public:
  explicit Hardtanh(double min_val = -1, double max_val = 1, Location where = Location::current());

  Tensor forward(const Tensor& x) const override;
  [[nodiscard]] std::string describe() const override;

 private:
  double min_val_, max_val_;
};

/// Options of `PReLU`.
struct PReLUOptions {
  double init = 0.25;  ///< The slope to start from.
  DType dtype = default_dtype();
};

/// `leaky_relu` that learns its slope: one in all, or one for each channel of [n, channels, ...].
class PReLU : public Module {
 public:
  explicit PReLU(Integer num_parameters = 1, PReLUOptions options = {},
                 Location where = Location::current());

  Tensor forward(const Tensor& x) const override;
  [[nodiscard]] std::string describe() const override;

  Tensor weight;  ///< [num_parameters]
};

/// The largest of each `pieces` neighbours on the last axis, from [..., n * pieces] to [..., n].
/// After a `Linear`, each unit learns a convex function of its own.
class Maxout : public Module {
 public:
  explicit Maxout(Integer pieces, Location where = Location::current());

  Tensor forward(const Tensor& x) const override;
  [[nodiscard]] std::string describe() const override;

 private:
  std::int64_t pieces_;
};

/// `softmax` along `axis`. Leave it out before `cross_entropy`, which takes logits.
class Softmax : public Module {
 public:
  explicit Softmax(Integer axis) : axis_(axis.value) {}

  Tensor forward(const Tensor& x) const override;
  [[nodiscard]] std::string describe() const override;

 private:
  std::int64_t axis_;
};

/// `log_softmax` along `axis`, as `nll_loss` and `kl_div` take it.
class LogSoftmax : public Module {
 public:
  explicit LogSoftmax(Integer axis) : axis_(axis.value) {}

  Tensor forward(const Tensor& x) const override;
  [[nodiscard]] std::string describe() const override;

 private:
  std::int64_t axis_;
};

}  // namespace gradus::nn
