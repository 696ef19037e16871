// State that a checkpoint can hold although it is no variable or buffer.
#pragma once

#include <functional>
#include <gradus/io/safetensors.hpp>

namespace gradus::nn {

/// Any state, as two functions. It comes back in two stages, so that a load is all or nothing.
struct Resumable {
  /// Puts checked state in place. It must not fail.
  using Commit = std::function<void()>;

  /// The state as it is now, always under the same names.
  std::function<TensorMap()> save;

  /// Checks what `save` once gave, and throws an `Error` if it does not fit. It changes nothing.
  std::function<Commit(const TensorMap& saved)> prepare;
};

}  // namespace gradus::nn
