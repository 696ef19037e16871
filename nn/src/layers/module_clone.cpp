// Cloning a module of any type, with no help from that type.
//
// A copy constructor copies handles, so a plain copy would hold the original's tensors and state,
// and C++ cannot list a type's members to replace them. So each handle is replaced as it is copied.
#include <array>
#include <gradus/extend.hpp>
#include <gradus/nn/module.hpp>
#include <gradus/substitution.hpp>
#include <unordered_map>
#include <unordered_set>

#include "layers/module_state.hpp"

namespace gradus::detail {

class Cloner {
 public:
  using State = nn::Module::State;

  explicit Cloner(const nn::Module& model) {
    clone_leaves_below(*model.state_);
    clone_children(*model.state_);
  }

  // A copy of a module of the model that holds the new state and the new tensors. A member that the
  // copy did not pass through, as behind a pointer, would still be the original's.
  [[nodiscard]] std::shared_ptr<const nn::Module> copy(const ModuleType& type,
                                                       const nn::Module& module) {
    const State& state = *module.state_;
    const std::array own{&state.parameters, &state.buffers};
    for (const auto* members : own) {
      for (const auto& [name, tensor] : *members)
        tensors_.at(extend::identity(tensor)).was_used = false;
    }
    copied_.clear();
    const Copying copying(*this);
    auto result = type.copy(module);
    for (const auto* members : own) {
      for (const auto& [name, tensor] : *members) {
        if (!tensors_.at(extend::identity(tensor)).was_used) refuse(module, name);
      }
    }
    for (std::size_t i = 0; i < state.children.size(); ++i) {
      const auto& [name, child] = state.children[i];
      if (state.child_kinds[i].is_member && !copied_.contains(child->state_.get()))
        refuse(module, name);
    }
    return result;
  }

  // The state for a new copy of the handle `original`: its own, unless it is being cloned.
  static std::shared_ptr<State> state_for_copy(const nn::Module& original) {
    if (current == nullptr) return original.state_;
    const auto cloned = current->states_.find(original.state_.get());
    if (cloned == current->states_.end()) return original.state_;
    current->copied_.insert(cloned->first);
    return cloned->second;
  }

 private:
  struct Copying {
    explicit Copying(Cloner& cloner)
        : tensors(cloner.tensors_), outer(std::exchange(current, &cloner)) {}
    ~Copying() { current = outer; }
    Copying(const Copying&) = delete;
    Copying& operator=(const Copying&) = delete;

    extend::Substitution tensors;
    Cloner* outer;
  };
  static inline constinit thread_local Cloner* current = nullptr;

  [[noreturn]] static void refuse(const nn::Module& holder, const std::string& name) {
    extend::fail("{} must keep \"{}\" by value, and not behind a pointer, to be cloned",
                 holder.describe(), name);
  }

  std::vector<nn::NamedTensor> clone_leaves(std::vector<nn::NamedTensor> members) {
    for (auto& [name, tensor] : members) {
      Tensor& leaf = tensors_[extend::identity(tensor)].tensor;
      if (!leaf.defined() && extend::is_buffer(tensor)) {
        leaf = extend::buffer(tensor, tensor.name());
      } else if (!leaf.defined()) {
        leaf = variable(tensor, tensor.name());
        leaf.requires_grad(tensor.requires_grad());
      }
      tensor = leaf;
    }
    return members;
  }

  void clone_leaves_below(const State& original) {
    if (states_.contains(&original)) return;
    const auto state = states_[&original] = std::make_shared<State>();
    state->parameters = clone_leaves(original.parameters);
    state->buffers = clone_leaves(original.buffers);
    state->training.set(original.training.get());
    for (const auto& [name, module] : original.children) clone_leaves_below(*module->state_);
  }

  void clone_children(const State& original) {
    const std::shared_ptr<State>& state = states_.at(&original);
    state->child_kinds = original.child_kinds;
    for (const auto& [name, module] : original.children) {
      const bool tied = !placed_.insert(module->state_.get()).second;
      if (!tied) clone_children(*module->state_);
      const ModuleType& type = *original.child_kinds[state->children.size()].type;
      state->children.push_back({name, copy(type, *module)});
      state->children.back().module->state_->add_parent({state, name, tied});
    }
  }

  std::unordered_set<const State*> placed_, copied_;
  extend::Substitution::Substitutes tensors_;
  std::unordered_map<const State*, std::shared_ptr<State>> states_;
};

std::shared_ptr<const nn::Module> clone_as(const ModuleType& type, const nn::Module& module,
                                           Location where) {
  const extend::Call call("clone", where);
  if (typeid(module) != type.id) {
    extend::fail("{} can only be cloned as its own type: pass that type to nn::clone",
                 module.describe());
  }
  return Cloner(module).copy(type, module);
}

}  // namespace gradus::detail

gradus::nn::Module::Module(const Module& other) : state_(detail::Cloner::state_for_copy(other)) {}
