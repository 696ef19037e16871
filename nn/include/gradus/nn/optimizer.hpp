// What all optimizers have in common: their parameters, learning rates and state.
#pragma once

#include <cstddef>
#include <gradus/compile.hpp>
#include <gradus/nn/module.hpp>
#include <gradus/nn/resumable.hpp>
#include <gradus/tensor.hpp>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace gradus::nn {

/// Parameters with settings of their own. A setting that is left out is the optimizer's.
struct ParameterGroup {
  std::vector<Tensor> params{};
  std::optional<double> lr{};
  std::optional<double> weight_decay{};
};

/// What an optimizer trains, as an argument: a list of parameters, or a list of groups.
///
///     nn::AdamW optimizer({{.params = weights}, {.params = biases, .weight_decay = 0}});
struct ParameterGroups {
  ParameterGroups(std::vector<Tensor> parameters) : groups{{.params = std::move(parameters)}} {}
  ParameterGroups(std::initializer_list<Tensor> parameters) : groups{{.params = parameters}} {}
  ParameterGroups(std::vector<ParameterGroup> list) : groups(std::move(list)) {}
  ParameterGroups(std::initializer_list<ParameterGroup> list) : groups(list) {}

  std::vector<ParameterGroup> groups;
};

/// Two groups: the parameters of `model` with two axes or more, and the others, such as biases and
/// the gains of normalisations, which get no weight decay.
ParameterGroups decay_only_weights(const Module& model);

/// The base of every optimizer. It is a handle: whatever changes from step to step is a buffer,
/// which copies share.
class Optimizer {
 public:
  /// A group's learning rate, and the rate from which a schedule derives it: two f64 buffers.
  struct Rate {
    Tensor current, initial;
  };

  virtual ~Optimizer() = default;

  /// Forgets every parameter's gradient.
  void zero_grad(Location where = Location::current()) const;

  /// Updates each parameter once, except those that are frozen or have no gradient.
  void step(Location where = Location::current()) const;

  /// The learning rate of the steps to come, in the first group or in `group`.
  [[nodiscard]] double lr(Location where = Location::current()) const { return lr(0, where); }
  [[nodiscard]] double lr(Integer group, Location where = Location::current()) const;

  /// Sets the learning rate of every group, or of one. A schedule goes on from the new rate.
  void set_lr(double lr, Location where = Location::current()) const;
  void set_lr(double lr, Integer group, Location where = Location::current()) const;

  /// The rate of each group, for a schedule to write.
  [[nodiscard]] const std::vector<Rate>& rates() const { return rates_; }

  /// The parameters given, without repeats.
  [[nodiscard]] const std::vector<Tensor>& parameters() const { return parameters_; }

  /// Every buffer: "lr" and "initial_lr", those of further groups as "lr.1" and so on, and then
  /// those of parameter i under names such as "0.exp_avg".
  [[nodiscard]] const std::vector<NamedTensor>& state() const { return state_; }

  /// For a checkpoint: whatever else it remembers, which has no fixed size and so is no buffer.
  [[nodiscard]] virtual std::optional<Resumable> history() const { return {}; }

  /// The weight decay of the group of parameter `index`.
  [[nodiscard]] double weight_decay(std::size_t index) const {
    return settings_.at(index).weight_decay;
  }

  /// Its other options as numbers. `fit` refuses to resume a run in which they differed.
  [[nodiscard]] virtual std::vector<double> hyperparameters() const { return {}; }

 protected:
  /// `name` is a string literal, for error messages. Without a `weight_decay`, no group may have
  /// one.
  Optimizer(const char* name, const ParameterGroups& parameters, double lr, Location where)
      : Optimizer(name, parameters, lr, std::nullopt, where) {}
  Optimizer(const char* name, const ParameterGroups& parameters, double lr,
            std::optional<double> weight_decay, Location where);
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

  struct Settings {
    std::size_t group;
    double weight_decay;
  };

  void add_rate(double lr);
  [[nodiscard]] const Rate& rate_of(Integer group) const;

  const char* name_;
  std::vector<Tensor> parameters_;
  std::vector<Settings> settings_;  // by parameter
  std::vector<Rate> rates_;         // by group
  std::vector<NamedTensor> state_;
  std::vector<Compiled<Update>> updates_;  // by parameter, and then one for them all
};

}  // namespace gradus::nn
