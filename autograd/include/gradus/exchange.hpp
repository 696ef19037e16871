// Effects outside the engine, such as messages to other processes, from eager and from compiled
// code alike.
#pragma once

#include <cstddef>
#include <functional>
#include <gradus/tensor.hpp>
#include <span>

namespace gradus::extend {

/// Reads the row-major elements of a tensor, and writes those of one with its shape and dtype.
using Exchange = std::function<void(std::span<const std::byte> own, std::span<std::byte> result)>;

/// The untracked result of `how` on `t`. Unlike a custom op, `how` runs exactly once for each call
/// of a compiled function, even if nothing reads the result, and never while that is recorded.
/// Exchanges that share the scalar buffer `turn` keep their order. Under a transform it is an
/// error.
Tensor exchange(const Tensor& t, const Tensor& turn, const Exchange& how,
                Location where = Location::current());

/// For code that must read values. Returns whether `compile` is recording, and if so makes it run
/// the function itself, for this call and those like it. The recording is then never used.
bool decline_recording();

}  // namespace gradus::extend
