// Optimizers: rules that move parameters against their gradients.
#pragma once

#include <cstddef>
#include <gradus/compile.hpp>
#include <gradus/nn/module.hpp>
#include <gradus/tensor.hpp>
#include <string_view>
#include <utility>
#include <vector>

namespace gradus::nn {

/// The base of every optimizer. It is a handle: whatever changes from step to step is a buffer,
/// which copies share.
class Optimizer {
 public:
  virtual ~Optimizer() = default;

  /// Forgets every parameter's gradient.
  void zero_grad(Location where = Location::current()) const;

  /// Updates each parameter once, except those that are frozen or have no gradient.
  void step(Location where = Location::current()) const;

  /// The learning rate of the steps to come.
  [[nodiscard]] double lr(Location where = Location::current()) const;
  void set_lr(double lr, Location where = Location::current()) const;

  /// The parameters given, without repeats.
  [[nodiscard]] const std::vector<Tensor>& parameters() const { return parameters_; }

  /// Every buffer: "lr", then those of parameter i under names such as "0.exp_avg".
  [[nodiscard]] const std::vector<NamedTensor>& state() const { return state_; }

 protected:
  /// `name` is a string literal, for error messages.
  Optimizer(const char* name, const std::vector<Tensor>& parameters, double lr, Location where);
  Optimizer(const Optimizer&) = default;
  Optimizer& operator=(const Optimizer&) = default;

  /// For the constructor: registers a buffer that belongs to parameter `index`, and returns it.
  Tensor buffer(std::size_t index, std::string_view name, const Tensor& value,
                Location where = Location::current());

  /// The rule for parameter `index`, run under `NoGrad`. `lr` is a scalar of the parameter's dtype.
  /// It is compiled, so it must be written in Tensor ops, with whatever changes in a `buffer`.
  virtual void update(std::size_t index, const Tensor& parameter, const Tensor& lr) const = 0;

 private:
  // Plans outlive copies and moves of an optimizer, so this finds the one whose step is running.
  struct Update {
    void operator()() const;
    std::size_t begin, end;  // of the parameters
  };

  const char* name_;
  std::vector<Tensor> parameters_;
  std::vector<NamedTensor> state_;
  Tensor lr_;
  std::vector<Compiled<Update>> updates_;  // by parameter, and then one for them all
};

/// Options of `SGD`.
struct SGDOptions {
  double lr = 1e-3;
  double momentum = 0;
  double weight_decay = 0;  ///< Adds this times the parameter to its gradient.
};

/// Gradient descent with momentum: v = momentum * v + g, then w -= lr * v.
class SGD : public Optimizer {
 public:
  explicit SGD(const std::vector<Tensor>& parameters, SGDOptions options = {},
               Location where = Location::current());

 private:
  void update(std::size_t index, const Tensor& parameter, const Tensor& lr) const override;

  SGDOptions options_;
  std::vector<Tensor> velocities_;  // empty without momentum
};

/// Options of `Adam`.
struct AdamOptions {
  double lr = 1e-3;
  std::pair<double, double> betas = {0.9, 0.999};  ///< How slowly the two means forget.
  double eps = 1e-8;
  double weight_decay = 0;  ///< Adds this times the parameter to its gradient.
};

/// Adam: w -= lr * m / (sqrt(v) + eps), where m and v are running means of g and g^2, corrected for
/// having started at zero.
class Adam : public Optimizer {
 public:
  explicit Adam(const std::vector<Tensor>& parameters, AdamOptions options = {},
                Location where = Location::current());

 private:
  struct History {
    Tensor steps, mean, mean_square;
  };

  void update(std::size_t index, const Tensor& parameter, const Tensor& lr) const override;

  AdamOptions options_;
  std::vector<History> histories_;
};

}  // namespace gradus::nn
