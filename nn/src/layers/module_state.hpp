// What the handles to one module share, and the walks over its descendants and ancestors.
#pragma once

#include <algorithm>
#include <gradus/extend.hpp>
#include <gradus/nn/module.hpp>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace gradus::nn {

struct Module::State {
  using Members = std::vector<NamedTensor> State::*;

  // A module that holds this one, under `name`.
  struct Parent {
    std::weak_ptr<const State> state;
    std::string name;
    bool tied = false;
  };

  std::vector<NamedTensor> parameters;
  std::vector<NamedTensor> buffers;
  std::vector<NamedModule> children;
  struct ChildKind {
    const detail::ModuleType* type;
    bool is_member;  // the module keeps a handle of its own to it
  };
  std::vector<ChildKind> child_kinds;
  extend::Flag training{true};

  // Whether `test` holds for this module or for one of its descendants.
  template <class Test>
  [[nodiscard]] bool any(const Test& test) const {
    return test(*this) || std::ranges::any_of(children, [&](const NamedModule& child) {
             return child.module->state_->any(test);
           });
  }

  // Whether this module is `ancestor` or one of its descendants. If so, `names` gets those on the
  // way down. It looks upward, where there are few modules to try.
  [[nodiscard]] bool is_within(const State& ancestor,
                               std::vector<std::string>* names = nullptr) const;

  // Appends the parameters or the buffers of the whole tree, with `prefix` before their paths.
  void collect(Members members, const std::string& prefix, std::vector<NamedTensor>& found) const;

  // The parameters or the buffers of the whole tree, each under the first of its paths.
  [[nodiscard]] std::vector<NamedTensor> distinct(Members members) const;

  void require_new_name(std::string_view name) const;

  void add_parent(Parent parent);

  // Whether this module, or any model that holds it, contains `wanted`.
  [[nodiscard]] bool shares_a_model_with(const State& wanted) const;

  // The way down to this module, such as "encoder.0.", in the last model to register it untied.
  [[nodiscard]] std::string path_prefix() const;

 private:
  [[nodiscard]] std::vector<Parent> parents() const;

  // Threads may build separate models around one layer.
  mutable std::mutex parents_mutex_;
  std::vector<Parent> parents_;
};

}  // namespace gradus::nn
