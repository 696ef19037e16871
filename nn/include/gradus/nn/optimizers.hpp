// Optimizers: rules that move parameters against their gradients, and limits on those gradients.
#pragma once

#include <cstddef>
#include <gradus/nn/optimizer.hpp>
#include <utility>
#include <vector>

namespace gradus::nn {

/// Options of `SGD`.
struct SGDOptions {
  double lr = 1e-3;
  double momentum = 0;
  double dampening = 0;     ///< From the second step on, v takes in only (1 - dampening) * g.
  double weight_decay = 0;  ///< Adds this times the parameter to its gradient.
  bool nesterov = false;    ///< Looks ahead: w -= lr * (g + momentum * v). It needs momentum.
};

/// Gradient descent with momentum: v = momentum * v + g, then w -= lr * v.
class SGD : public Optimizer {
 public:
  explicit SGD(const ParameterGroups& parameters, SGDOptions options = {},
               Location where = Location::current());

  [[nodiscard]] std::vector<double> hyperparameters() const override;

 private:
  void update(std::size_t index, const Tensor& parameter, const Tensor& lr) const override;

  SGDOptions options_;
  std::vector<Tensor> velocities_;  // empty without momentum
  std::vector<Tensor> steps_;       // empty without dampening
};

/// Options of `Adam`.
struct AdamOptions {
  double lr = 1e-3;
  std::pair<double, double> betas = {0.9, 0.999};  ///< How slowly the two means forget.
  double eps = 1e-8;
  double weight_decay = 0;              ///< Adds this times the parameter to its gradient.
  bool amsgrad = false;                 ///< Divides by the largest v so far.
  bool decoupled_weight_decay = false;  ///< Decays as `AdamW` does instead.
};

/// Adam: w -= lr * m / (sqrt(v) + eps), where m and v are running means of g and g^2, corrected for
/// having started at zero.
class Adam : public Optimizer {
 public:
  explicit Adam(const ParameterGroups& parameters, AdamOptions options = {},
                Location where = Location::current());

  [[nodiscard]] std::vector<double> hyperparameters() const override;

 private:
  struct History {
    Tensor steps, mean, mean_square, largest{};  // the last only for amsgrad
  };

  void update(std::size_t index, const Tensor& parameter, const Tensor& lr) const override;

  AdamOptions options_;
  std::vector<History> histories_;
};

/// Options of `AdamW`.
struct AdamWOptions {
  double lr = 1e-3;
  std::pair<double, double> betas = {0.9, 0.999};
  double eps = 1e-8;
  double weight_decay = 1e-2;
  bool amsgrad = false;
};

/// Adam whose weight decay passes by the running means: each step first does w *= 1 - lr * decay.
class AdamW : public Adam {
 public:
  explicit AdamW(const ParameterGroups& parameters, AdamWOptions options = {},
                 Location where = Location::current());
};

/// Options of `RMSprop`.
struct RMSpropOptions {
  double lr = 1e-2;
  double alpha = 0.99;  ///< How slowly the running means forget.
  double eps = 1e-8;
  double weight_decay = 0;  ///< Adds this times the parameter to its gradient.
  double momentum = 0;
  bool centered = false;  ///< Divides by the gradient's deviation, not by its root mean square.
};

/// RMSprop: w -= lr * g / (sqrt(v) + eps), where v is a running mean of g^2.
class RMSprop : public Optimizer {
 public:
  explicit RMSprop(const ParameterGroups& parameters, RMSpropOptions options = {},
                   Location where = Location::current());

  [[nodiscard]] std::vector<double> hyperparameters() const override;

 private:
  struct History {
    Tensor mean_square, mean, velocity;  // the last two only if they are used
  };

  void update(std::size_t index, const Tensor& parameter, const Tensor& lr) const override;

  RMSpropOptions options_;
  std::vector<History> histories_;
};

/// Options of `Adagrad`.
struct AdagradOptions {
  double lr = 1e-2;
  double lr_decay = 0;      ///< After t steps, the rate is lr / (1 + t * lr_decay).
  double weight_decay = 0;  ///< Adds this times the parameter to its gradient.
  double initial_accumulator_value = 0;
  double eps = 1e-10;
};

/// Adagrad: w -= lr * g / (sqrt(s) + eps), where s is the sum of every g^2 so far.
class Adagrad : public Optimizer {
 public:
  explicit Adagrad(const ParameterGroups& parameters, AdagradOptions options = {},
                   Location where = Location::current());

  [[nodiscard]] std::vector<double> hyperparameters() const override;

 private:
  struct History {
    Tensor steps, sum;
  };

  void update(std::size_t index, const Tensor& parameter, const Tensor& lr) const override;

  AdagradOptions options_;
  std::vector<History> histories_;
};

/// Scales the gradients of `parameters` down, all by one factor, until their joint Euclidean length
/// is at most `max_norm`. It returns the length that they had, in f64.
Tensor clip_grad_norm_(const std::vector<Tensor>& parameters, double max_norm,
                       Location where = Location::current());

/// Limits each element of each gradient to [-clip_value, clip_value].
void clip_grad_value_(const std::vector<Tensor>& parameters, double clip_value,
                      Location where = Location::current());

}  // namespace gradus::nn
