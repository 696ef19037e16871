// A layer, a loss or an optimizer to compare with PyTorch's. Each source in layers/ registers some,
// and the Python file beside it has their twins under the same names.
#pragma once

#include <functional>
#include <gradus/nn.hpp>
#include <map>
#include <string>
#include <vector>

namespace conformance {

using namespace gradus;
using Tensors = std::vector<Tensor>;

/// Zeroes the gradients, computes the loss, sweeps it and returns it.
using Closure = std::function<Tensor()>;

/// Takes one step with a closure, and returns the loss from before it.
using Stepper = std::function<Tensor(const Closure&)>;

/// The plain step of `optimizer`.
template <class Optimizer>
Stepper stepping(const Optimizer& optimizer) {
  return [optimizer](const Closure& closure) {
    Tensor loss = closure();
    optimizer.step();
    return loss;
  };
}

/// What is compared. Its parameters and buffers are given the values of its twin's, by name.
struct Subject {
  nn::AnyModule module;
  std::function<Tensors(const Tensors& inputs)> run;

  /// Makes the optimizer of the parameters, followed by the inputs that the twin tracks.
  std::function<Stepper(const Tensors& leaves)> trainer = [](const Tensors& leaves) {
    return stepping(nn::SGD(leaves, {.lr = 0.02, .momentum = 0.9}));
  };
  bool step_compiles = true;  ///< Otherwise, only the closure is compiled.
};

/// A module that is called as `call(module, inputs)`, which returns a Tensor or Tensors.
template <class M, class Call>
Subject layer(const M& module, Call call) {
  return {module, [=](const Tensors& x) { return Tensors{call(module, x)}; }};
}

/// A module that is called on its one input.
template <class M>
Subject layer(const M& module) {
  return layer(module, [](const M& m, const Tensors& x) { return m(x[0]); });
}

/// A function with no parameters, such as a loss.
inline Subject function(const std::function<Tensor(const Tensors&)>& f) {
  return {nn::Sequential(), [=](const Tensors& x) { return Tensors{f(x)}; }};
}

/// Subjects by name. They are made afresh for each dtype, which is then the default.
using Subjects = std::map<std::string, Subject>;

inline std::vector<Subjects (*)()> makers;

/// Adds the subjects that `make` returns. Call it to initialise a constant at namespace scope.
inline bool register_subjects(Subjects (*make)()) {
  makers.push_back(make);
  return true;
}

inline Subject make_subject(const std::string& name) {
  for (const auto make : makers) {
    const Subjects subjects = make();
    if (subjects.contains(name)) return subjects.at(name);
  }
  throw Error("no subject is named " + name);
}

}  // namespace conformance
