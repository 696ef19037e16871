// Calling a module: finding its place inside the module that calls it, and running its forward.
#include <algorithm>
#include <gradus/extend.hpp>
#include <gradus/nn/module.hpp>
#include <utility>

#include "layers/module_state.hpp"
#include "layers/output_shapes.hpp"

namespace gradus::nn {
namespace {

// The innermost module whose forward is running on this thread.
thread_local const Module* running = nullptr;

// Surrounds a module's forward, which may be the user's code.
class Running {
 public:
  explicit Running(const Module& module) : outer_(std::exchange(running, &module)) {}
  ~Running() { running = outer_; }
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;

 private:
  const Module* outer_;
  extend::Callback callback_;
};

bool would_learn(const Module& module) {
  return is_grad_enabled() && std::ranges::any_of(module.parameters(), [](const Tensor& tensor) {
           return tensor.requires_grad();
         });
}

}  // namespace

Tensor Module::operator()(const Tensor& x, Location where) const {
  return call(where, [&] { return forward(x); });
}

Tensor Module::forward(const Tensor& /*x*/) const {
  const extend::Call call("forward");
  extend::fail("{} does not override `Tensor forward(const Tensor&) const`", describe());
}

Tensor Module::call_child(const NamedModule& callee, const Tensor& x) {
  const extend::Scope scope(callee.name);
  const Running inside(*callee.module);
  Tensor y = callee.module->forward(x);
  detail::OutputShapes::note(*callee.module, y);
  return y;
}

void Module::locate_and_run(Location where, const std::function<Tensor()>& body) const {
  const extend::Call call("forward", where);
  std::vector<std::string> path;
  const bool registered = running != nullptr && state_->is_within(*running->state_, &path);
  if (running != nullptr && !registered && would_learn(*this)) {
    extend::fail(
        "{} is called by {} but is not among its descendants, so it would never be trained. "
        "Register it with child(\"name\", module), or else freeze it or call it under NoGrad",
        describe(), running->describe());
  }

  // Opens a scope for each step on the way down from the caller, such as "blocks" and then "0".
  const auto descend = [&](const auto& self, std::size_t depth) -> void {
    if (depth < path.size()) {
      const extend::Scope scope(path[depth]);
      return self(self, depth + 1);
    }
    const Running inside(*this);
    detail::OutputShapes::note(*this, body());
  };
  descend(descend, 0);
}

}  // namespace gradus::nn
