// What the handles to one module share, and the walks over its tree of descendants.
#pragma once

#include <algorithm>
#include <gradus/nn/module.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace gradus::nn {

struct Module::State {
  using Members = std::vector<NamedTensor> State::*;

  std::vector<NamedTensor> parameters;
  std::vector<NamedTensor> buffers;
  std::vector<NamedModule> children;
  bool training = true;

  // Whether `test` holds for this module or for one of its descendants.
  template <class Test>
  [[nodiscard]] bool any(const Test& test) const {
    return test(*this) || std::ranges::any_of(children, [&](const NamedModule& child) {
             return child.module->state_->any(test);
           });
  }

  [[nodiscard]] bool contains(const State& wanted) const {
    return any([&](const State& state) { return &state == &wanted; });
  }

  // Appends the parameters or the buffers of the whole tree, with `prefix` before their paths.
  void collect(Members members, const std::string& prefix, std::vector<NamedTensor>& found) const;

  // The parameters or the buffers of the whole tree, each under the first of its paths.
  [[nodiscard]] std::vector<NamedTensor> distinct(Members members) const;

  void require_new_name(std::string_view name) const;
};

}  // namespace gradus::nn
