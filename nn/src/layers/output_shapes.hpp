// Watching what modules return, for a summary.
#pragma once

#include <gradus/nn/module.hpp>
#include <unordered_map>
#include <utility>

namespace gradus::detail {

// While it is alive, it notes the shape of each output of a module on this thread.
class OutputShapes {
 public:
  OutputShapes() : outer_(std::exchange(watching, this)) {}
  ~OutputShapes() { watching = outer_; }
  OutputShapes(const OutputShapes&) = delete;
  OutputShapes& operator=(const OutputShapes&) = delete;

  static void note(const nn::Module& module, const Tensor& output) {
    if (watching == nullptr || !output.defined()) return;
    watching->shapes_[module.state_.get()].push_back(output.shape());
  }

  // The shapes of a module's outputs, in the order of its calls.
  std::vector<Shape>& of(const nn::Module& module) { return shapes_[module.state_.get()]; }

 private:
  static inline constinit thread_local OutputShapes* watching = nullptr;

  OutputShapes* outer_;
  std::unordered_map<const void*, std::vector<Shape>> shapes_;
};

}  // namespace gradus::detail
