// What every optimizer does around its rule.
#include <algorithm>
#include <gradus/extend.hpp>
#include <gradus/nn/optimizers.hpp>
#include <unordered_set>

#include "checks.hpp"

namespace gradus::nn {

namespace {

constinit thread_local const Optimizer* stepping = nullptr;

}  // namespace

void Optimizer::Update::operator()() const {
  const extend::Call call(stepping->name_);
  for (std::size_t index = begin; index < end; ++index) {
    const Tensor& parameter = stepping->parameters_[index];
    // An f64 rate would widen the whole update of an f32 parameter.
    stepping->update(index, parameter, stepping->lr_.to(parameter.dtype()));
  }
}

Optimizer::Optimizer(const char* name, const std::vector<Tensor>& parameters, double lr,
                     Location where)
    : name_(name) {
  const extend::Call call(name_, where);
  if (parameters.empty()) {
    extend::fail("there are no parameters. A module registers its own with parameter and child");
  }
  std::unordered_set<const void*> seen;
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const Tensor& parameter = parameters[index];
    if (!parameter.defined() || !extend::is_variable(parameter)) {
      extend::fail("parameter {} is not a variable: make it with variable(value)", index);
    }
    if (seen.insert(extend::identity(parameter)).second) parameters_.push_back(parameter);
  }
  for (std::size_t index = 0; index < parameters_.size(); ++index) {
    updates_.push_back(compile(Update{index, index + 1}));
  }
  updates_.push_back(compile(Update{0, parameters_.size()}));
  lr_ = extend::buffer(Tensor(0.0), "lr");
  state_.push_back({"lr", lr_});
  set_lr(lr);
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

double Optimizer::lr(Location where) const { return lr_.item(where); }

void Optimizer::set_lr(double lr, Location where) const {
  const extend::Call call("set_lr", where);
  detail::require_non_negative("lr", lr);
  lr_.assign(lr);
}

}  // namespace gradus::nn
