// Changing a mode for the length of a scope.
#pragma once

#include <type_traits>
#include <utility>

namespace gradus::detail {

template <class T>
class Scoped {
 public:
  Scoped(T& mode, std::type_identity_t<T> value)
      : mode_(mode), outer_(std::exchange(mode, value)) {}
  ~Scoped() { mode_ = outer_; }
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;

 private:
  T& mode_;
  T outer_;
};

}  // namespace gradus::detail
