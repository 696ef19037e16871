// Registering a module's members, and the operations on all of them.
#include <algorithm>
#include <gradus/extend.hpp>
#include <gradus/nn/module.hpp>
#include <unordered_set>

#include "checks.hpp"
#include "layers/module_state.hpp"

namespace gradus::nn {

void Module::State::collect(Members members, const std::string& prefix,
                            std::vector<NamedTensor>& found) const {
  for (const auto& [name, tensor] : this->*members) found.push_back({prefix + name, tensor});
  for (const auto& [name, module] : children) {
    module->state_->collect(members, prefix + name + '.', found);
  }
}

std::vector<NamedTensor> Module::State::distinct(Members members) const {
  std::vector<NamedTensor> found;
  collect(members, "", found);
  std::unordered_set<const void*> seen;
  std::erase_if(found, [&](const NamedTensor& member) {
    return !seen.insert(extend::identity(member.tensor)).second;
  });
  return found;
}

void Module::State::require_new_name(std::string_view name) const {
  if (name.empty() || name.find('.') != std::string_view::npos) {
    extend::fail("\"{}\" cannot be a name: it must not be empty, and dots separate a path", name);
  }
  const auto same = [&](const auto& member) { return member.name == name; };
  if (std::ranges::any_of(parameters, same) || std::ranges::any_of(buffers, same) ||
      std::ranges::any_of(children, same)) {
    extend::fail("this module already has a member named \"{}\"", name);
  }
}

void Module::State::add_parent(Parent parent) {
  const std::scoped_lock lock(parents_mutex_);
  if (parents_.size() == parents_.capacity()) {
    std::erase_if(parents_, [](const Parent& old) { return old.state.expired(); });
  }
  parents_.push_back(std::move(parent));
}

std::vector<Module::State::Parent> Module::State::parents() const {
  const std::scoped_lock lock(parents_mutex_);
  return parents_;
}

bool Module::State::is_within(const State& ancestor, std::vector<std::string>* names) const {
  if (this == &ancestor) return true;
  const std::scoped_lock lock(parents_mutex_);
  for (const Parent& parent : parents_) {
    const auto holder = parent.state.lock();
    if (!holder || !holder->is_within(ancestor, names)) continue;
    if (names != nullptr) names->push_back(parent.name);
    return true;
  }
  return false;
}

bool Module::State::shares_a_model_with(const State& wanted) const {
  return wanted.is_within(*this) || std::ranges::any_of(parents(), [&](const Parent& parent) {
           const auto holder = parent.state.lock();
           return holder && holder->shares_a_model_with(wanted);
         });
}

std::string Module::State::path_prefix() const {
  std::string prefix;
  for (const Parent& parent : parents()) {
    const auto holder = parent.state.lock();
    if (holder && !parent.tied) prefix = holder->path_prefix() + parent.name + '.';
  }
  return prefix;
}

Module::Module() : state_(std::make_shared<State>()) {}

Tensor Module::parameter(std::string_view name, const Tensor& value, Location where) {
  const extend::Call call("parameter", where);
  state_->require_new_name(name);
  Tensor leaf = extend::is_variable(value) ? value : variable(value, name);
  state_->parameters.push_back({std::string(name), leaf});
  return leaf;
}

Tensor Module::buffer(std::string_view name, const Tensor& value, Location where) {
  const extend::Call call("buffer", where);
  state_->require_new_name(name);
  Tensor leaf = extend::is_buffer(value) ? value : extend::buffer(value, name);
  state_->buffers.push_back({std::string(name), leaf});
  return leaf;
}

void Module::add_child(std::string_view name, const AnyModule& added, ChildOptions options) {
  const extend::Call call("child", added.where);
  state_->require_new_name(name);
  State& tree = *added.module->state_;
  if (state_->is_within(tree)) extend::fail("\"{}\" would make this module its own child", name);

  const auto is_repeat = [&](const State& state) {
    return !(state.parameters.empty() && state.buffers.empty()) &&
           state_->shares_a_model_with(state);
  };
  if (!options.tied && tree.any(is_repeat)) {
    extend::fail(
        "{} would be registered twice, in whole or in part, the second time as \"{}\". Copies of a "
        "module share their weights: construct a new one, or pass {{.tied = true}} to share them",
        added.module->describe(), name);
  }
  state_->children.push_back({std::string(name), added.module});
  state_->child_kinds.push_back({added.type, false});
  tree.add_parent({state_, std::string(name), options.tied});

  // Pictures and reports can then tell "0.weight" from "2.weight".
  const std::vector<NamedTensor> parameters = added.module->named_parameters();
  if (options.tied || parameters.empty()) return;
  const std::string prefix = tree.path_prefix();
  for (const auto& [path, tensor] : parameters) tensor.named(prefix + path);
}

void Module::add_member(std::string_view name, const AnyModule& added, ChildOptions options) {
  add_child(name, added, options);
  state_->child_kinds.back().is_member = true;
}

std::vector<NamedTensor> Module::named_parameters() const {
  return state_->distinct(&State::parameters);
}

std::vector<NamedTensor> Module::named_buffers() const { return state_->distinct(&State::buffers); }

std::vector<NamedTensor> Module::named_state() const {
  std::vector<NamedTensor> found;
  state_->collect(&State::parameters, "", found);
  state_->collect(&State::buffers, "", found);
  return found;
}

const std::vector<NamedModule>& Module::named_children() const { return state_->children; }

std::vector<Tensor> Module::parameters() const {
  std::vector<Tensor> tensors;
  for (const NamedTensor& member : named_parameters()) tensors.push_back(member.tensor);
  return tensors;
}

std::int64_t Module::parameter_count() const {
  std::int64_t count = 0;
  for (const Tensor& tensor : parameters()) count += tensor.numel();
  return count;
}

void Module::train(bool training) const {
  state_->training.set(training);
  for (const NamedModule& member : state_->children) member.module->train(training);
}

bool Module::is_training() const { return state_->training.get(); }

void Module::requires_grad(bool wanted, Location where) const {
  for (const Tensor& tensor : parameters()) tensor.requires_grad(wanted, where);
}

void Module::to(DType dtype, Location where) const {
  const extend::Call call("to", where);
  detail::require_floating("a module's dtype", dtype);
  for (const Tensor& tensor : parameters()) extend::convert_in_place(tensor, dtype);
  for (const NamedTensor& member : named_buffers()) {
    if (is_floating(member.tensor.dtype())) extend::convert_in_place(member.tensor, dtype);
  }
}

void Module::to(Device device, Location where) const {
  const extend::Call call("to", where);
  const std::vector<NamedTensor> members = named_state();
  // A move that runs out of memory half-way is undone, so that the model is never in two places.
  std::vector<Device> origins;
  for (const NamedTensor& member : members) origins.push_back(member.tensor.device());
  try {
    for (const NamedTensor& member : members) extend::convert_in_place(member.tensor, device);
  } catch (const Error&) {
    for (std::size_t i = 0; i < origins.size(); ++i)
      extend::convert_in_place(members[i].tensor, origins[i]);
    throw;
  }
}

}  // namespace gradus::nn
