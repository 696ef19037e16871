// Swapping the tensors inside any object as it is copied, which is how a module is cloned.
#pragma once

#include <gradus/tensor.hpp>
#include <unordered_map>

namespace gradus::extend {

/// While it is alive, copying a handle on this thread gives the tensor's substitute, if it has one.
class Substitution {
 public:
  struct Substitute {
    Tensor tensor;
    bool was_used = false;
  };

  /// By the `identity` of the tensor that each replaces.
  using Substitutes = std::unordered_map<const void*, Substitute>;

  explicit Substitution(Substitutes& substitutes);
  ~Substitution();
  Substitution(const Substitution&) = delete;
  Substitution& operator=(const Substitution&) = delete;

 private:
  Substitutes* outer_;
};

}  // namespace gradus::extend
