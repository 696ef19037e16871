// Running a model in one mode for a while.
#pragma once

#include <gradus/nn/module.hpp>
#include <utility>
#include <vector>

namespace gradus::detail {

// Sets the mode of a model, and at its end gives each module back the mode that it had.
class TemporaryMode {
 public:
  TemporaryMode(const nn::Module& model, bool training) {
    remember(model);
    model.train(training);
  }
  ~TemporaryMode() {
    // Parents come first, so each child has the last word on its own mode.
    for (const auto& [module, training] : modes_) module->train(training);
  }
  TemporaryMode(const TemporaryMode&) = delete;
  TemporaryMode& operator=(const TemporaryMode&) = delete;

 private:
  void remember(const nn::Module& module) {
    modes_.emplace_back(&module, module.is_training());
    for (const nn::NamedModule& child : module.named_children()) remember(*child.module);
  }

  std::vector<std::pair<const nn::Module*, bool>> modes_;
};

}  // namespace gradus::detail
