// What every optimizer does around its rule.
#include <algorithm>
#include <gradus/extend.hpp>
#include <gradus/nn/optimizer.hpp>
#include <unordered_map>

#include "checks.hpp"

namespace gradus::nn {

namespace {

constinit thread_local const Optimizer* stepping = nullptr;

}  // namespace

ParameterGroups decay_only_weights(const Module& model) {
  ParameterGroup weights, others{.weight_decay = 0};
  for (const Tensor& each : model.parameters()) {
    (each.rank() >= 2 ? weights : others).params.push_back(each);
  }
  return {weights, others};
}

void Optimizer::Update::operator()() const {
  const extend::Call call(stepping->name_);
  for (std::size_t index = begin; index < end; ++index) {
    const Tensor& parameter = stepping->parameters_[index];
    const Tensor& lr = stepping->rates_[stepping->settings_[index].group].current;
    // An f64 rate would widen the whole update of an f32 parameter.
    stepping->update(index, parameter, lr.to(parameter.dtype()));
  }
}

Optimizer::Optimizer(const char* name, const ParameterGroups& parameters, double lr,
                     std::optional<double> weight_decay, Location where)
    : name_(name) {
  const extend::Call call(name_, where);
  std::unordered_map<const void*, std::size_t> group_of;
  std::size_t position = 0;
  for (const ParameterGroup& group : parameters.groups) {
    if (group.weight_decay && !weight_decay)
      extend::fail("it has no weight_decay for a group to set");
    const Settings settings{rates_.size(), group.weight_decay.value_or(weight_decay.value_or(0))};
    detail::require_non_negative("weight_decay", settings.weight_decay);
    add_rate(group.lr.value_or(lr));
    for (const Tensor& parameter : group.params) {
      if (!parameter.defined() || !extend::is_variable(parameter)) {
        extend::fail("parameter {} is not a variable: make it with variable(value)", position);
      }
      const auto [first, is_new] = group_of.emplace(extend::identity(parameter), settings.group);
      if (first->second != settings.group) {
        extend::fail("parameter {} is in both group {} and group {}", position, first->second,
                     settings.group);
      }
      ++position;
      if (!is_new) continue;
      updates_.push_back(compile(Update{parameters_.size(), parameters_.size() + 1}));
      parameters_.push_back(parameter);
      settings_.push_back(settings);
    }
  }
  if (parameters_.empty()) {
    extend::fail("there are no parameters. A module registers its own with parameter and child");
  }
  updates_.push_back(compile(Update{0, parameters_.size()}));
}

void Optimizer::add_rate(double lr) {
  detail::require_non_negative("lr", lr);
  const auto add = [&](std::string name) {
    if (!rates_.empty()) name += fmt::format(".{}", rates_.size());
    state_.push_back({name, extend::buffer(Tensor(lr), name)});
    return state_.back().tensor;
  };
  rates_.push_back({.current = add("lr"), .initial = add("initial_lr")});
}

Tensor Optimizer::buffer(std::size_t index, std::string_view name, const Tensor& value,
                         Location where) {
  const std::string path = fmt::format("{}.{}", index, name);
  state_.push_back({path, extend::buffer(value, path, where)});
  return state_.back().tensor;
}

void Optimizer::zero_grad(Location where) const {
  for (const Tensor& parameter : parameters_) parameter.zero_grad(where);
}

void Optimizer::step(Location where) const {
  const extend::Call call(name_, where);
  const NoGrad no_grad;
  const auto is_due = [](const Tensor& each) { return each.requires_grad() && each.has_grad(); };
  stepping = this;
  if (std::ranges::all_of(parameters_, is_due)) return updates_.back()();
  // A plan for every subset of the parameters would be too many.
  for (std::size_t index = 0; index < parameters_.size(); ++index) {
    if (is_due(parameters_[index])) updates_[index]();
  }
}

const Optimizer::Rate& Optimizer::rate_of(Integer group) const {
  if (group.value < 0 || group.value >= std::ssize(rates_)) {
    extend::fail("group {} is out of range for {} groups", group.value, rates_.size());
  }
  return rates_[group.value];
}

double Optimizer::lr(Integer group, Location where) const {
  const extend::Call call("lr", where);
  return rate_of(group).current.item();
}

void Optimizer::set_lr(double lr, Location where) const {
  for (std::size_t group = 0; group < rates_.size(); ++group) set_lr(lr, group, where);
}

void Optimizer::set_lr(double lr, Integer group, Location where) const {
  const extend::Call call("set_lr", where);
  detail::require_non_negative("lr", lr);
  const Rate& rate = rate_of(group);
  rate.current.assign(lr);
  rate.initial.assign(lr);
}

}  // namespace gradus::nn
