// Cloning a module of any type, with no help from that type.
//
// A copy constructor copies handles, so a plain copy would hold the original's tensors, and C++
// cannot list a type's members to replace them. But a Tensor is one pointer. So a scratch copy is
// searched for the pointers of the registered tensors, these are overwritten with those of their
// clones while the scratch is copied once more, and then they are put back. Only the type's own
// copy constructor counts references, so a word that merely looks like a handle does no harm.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <gradus/extend.hpp>
#include <gradus/nn/module.hpp>
#include <unordered_map>
#include <unordered_set>

#include "layers/module_state.hpp"

namespace gradus::detail {
namespace {

using Address = const std::byte*;
static_assert(sizeof(Tensor) == sizeof(Address));
static_assert(sizeof(std::vector<Tensor>) >= 3 * sizeof(Address));

template <class Words>
Words read_words(const void* place) {
  Words words;
  std::memcpy(static_cast<void*>(&words), place, sizeof(words));
  return words;
}

}  // namespace

// The clone of each registered tensor, by the pointer in its handle.
using TensorClones = std::unordered_map<Address, Tensor>;

// While it is alive, the handles in `scratch`, a fresh copy of `source`, point at their clones.
class Redirection {
 public:
  Redirection(const nn::Module& source, const nn::Module& scratch, std::size_t size,
              const TensorClones& clones) {
    const auto start = [](const nn::Module& module) {
      const void* whole = dynamic_cast<const void*>(&module);
      return static_cast<Address>(whole);
    };
    search(start(source), start(scratch), size, clones);
    for (const auto& [place, handle] : found_) overwrite(place, &clones.at(handle));
  }
  ~Redirection() {
    for (const auto& [place, handle] : found_) overwrite(place, static_cast<const void*>(&handle));
  }
  Redirection(const Redirection&) = delete;
  Redirection& operator=(const Redirection&) = delete;

  [[nodiscard]] bool reached(const Tensor& tensor) const {
    const auto wanted = read_words<Address>(&tensor);
    return std::ranges::any_of(found_, [&](const auto& each) { return each.second == wanted; });
  }

  [[nodiscard]] bool reached(const nn::Module& member) const {
    const auto* place = reinterpret_cast<Address>(&member);
    return std::ranges::any_of(searched_, [&](const auto& block) {
      return !std::less()(place, block.first) && std::less()(place, block.second);
    });
  }

 private:
  static void overwrite(Address place, const void* word) {
    std::memcpy(const_cast<std::byte*>(place), word, sizeof(Address));
  }

  void search(Address source, Address copy, std::size_t size, const TensorClones& clones) {
    using Vector = std::array<Address, 3>;  // its begin, its end, and the end of its capacity
    searched_.emplace_back(copy, copy + size);
    for (std::size_t at = 0; at + sizeof(Address) <= size; at += sizeof(Address)) {
      const auto word = read_words<Address>(copy + at);
      if (clones.contains(word)) found_.emplace_back(copy + at, word);
      if (at + sizeof(Vector) > size) continue;

      // A freshly copied vector is full, and as long as its source, but somewhere else.
      const auto old = read_words<Vector>(source + at), fresh = read_words<Vector>(copy + at);
      const auto length = [](const Vector& v) {
        return std::bit_cast<std::uintptr_t>(v[1]) - std::bit_cast<std::uintptr_t>(v[0]);
      };
      if (fresh[0] != old[0] && std::less()(fresh[0], fresh[1]) && fresh[1] == fresh[2] &&
          length(fresh) == length(old) && fresh[0] != nullptr && old[0] != nullptr) {
        search(old[0], fresh[0], length(fresh), clones);
      }
    }
  }

  std::vector<std::pair<Address, Address>> searched_;  // the start and the end of each block
  std::vector<std::pair<Address, Address>> found_;     // each place, and the handle that was there
};

class Cloner {
 public:
  using State = nn::Module::State;

  explicit Cloner(const nn::Module& model) {
    clone_leaves_below(*model.state_);
    clone_children(*model.state_);
  }

  // A copy of a module of the model that holds the new state and the new tensors.
  [[nodiscard]] std::shared_ptr<const nn::Module> copy(const ModuleType& type,
                                                       const nn::Module& module) const {
    const auto scratch = type.copy(module);
    const Redirection redirection(module, *scratch, type.size, tensors_);
    for (const auto* members : {&module.state_->parameters, &module.state_->buffers}) {
      for (const auto& [name, tensor] : *members) {
        if (!redirection.reached(tensor)) refuse(module, '"' + name + '"');
      }
    }
    const Copying copying(*this, redirection, module);
    return type.copy(*scratch);
  }

  // The state for a new copy of the handle `original`: its own, unless it is being cloned.
  static std::shared_ptr<State> state_for_copy(const nn::Module& original) {
    if (current == nullptr) return original.state_;
    const auto cloned = current->cloner.states_.find(original.state_.get());
    if (cloned == current->cloner.states_.end()) return original.state_;
    if (!current->redirection.reached(original)) refuse(current->holder, original.describe());
    return cloned->second;
  }

 private:
  // The second copy, in which each module takes its clone's state.
  struct Copying {
    Copying(const Cloner& owner, const Redirection& handles, const nn::Module& module)
        : cloner(owner),
          redirection(handles),
          holder(module),
          outer(std::exchange(current, this)) {}
    ~Copying() { current = outer; }
    Copying(const Copying&) = delete;
    Copying& operator=(const Copying&) = delete;

    const Cloner& cloner;
    const Redirection& redirection;
    const nn::Module& holder;
    const Copying* outer;
  };
  static inline constinit thread_local const Copying* current = nullptr;

  [[noreturn]] static void refuse(const nn::Module& holder, const std::string& member) {
    extend::fail("{} must keep {} in a member, an array or a std::vector to be cloned",
                 holder.describe(), member);
  }

  std::vector<nn::NamedTensor> clone_leaves(std::vector<nn::NamedTensor> members) {
    for (auto& [name, tensor] : members) {
      Tensor& leaf = tensors_[read_words<Address>(&tensor)];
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
    state->child_types = original.child_types;
    for (const auto& [name, module] : original.children) {
      const bool tied = !placed_.insert(module->state_.get()).second;
      if (!tied) clone_children(*module->state_);
      const ModuleType& type = *original.child_types[state->children.size()];
      state->children.push_back({name, copy(type, *module)});
      state->children.back().module->state_->add_parent({state, name, tied});
    }
  }

  std::unordered_set<const State*> placed_;
  TensorClones tensors_;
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
