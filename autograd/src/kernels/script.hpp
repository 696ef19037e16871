// A list of a device's kernels that is planned once, and then run again and again on new memory.
#pragma once

#include <bit>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/view.hpp"

namespace gradus::detail::kernels {

// A dense array that the kernels of a script use.
struct Buffer {
  DType dtype = f32;
  Index count = 0;
  bool is_given = false;  // each run supplies its memory; otherwise that is the script's own
  bool is_steady = true;  // it is in the same, aligned place at most runs

  // Its memory holds the caller's state, so it may be written only by a run that succeeds.
  bool is_precious = false;
  std::optional<std::size_t> replaces = {};  // the buffer that may be given the same memory
};

// While a script is recorded, views point at addresses that only say which buffer they are in.
struct ScriptAddress {
  static constexpr int offset_bits = 43;
  static constexpr std::size_t most_buffers = std::size_t{1} << 20;

  std::size_t buffer;
  Index offset = 0;  // in bytes

  [[nodiscard]] std::byte* pointer() const {
    return std::bit_cast<std::byte*>((most_buffers | buffer) << offset_bits | offset);
  }

  // Nothing for real memory.
  static std::optional<ScriptAddress> of(const std::byte* pointer) {
    const auto bits = std::bit_cast<std::size_t>(pointer);
    if (bits >> offset_bits < most_buffers) return std::nullopt;
    return ScriptAddress{bits >> offset_bits & (most_buffers - 1),
                         static_cast<Index>(bits % (std::size_t{1} << offset_bits))};
  }
};

// What to call the kernels that are recorded from now on.
using ScriptLabel = std::string;

// One thread's means of running a script.
class ScriptRunner {
 public:
  virtual ~ScriptRunner() = default;

  // Queues the kernels, and waits only for their checks of indices. If one fails, so does this, and
  // nothing precious is written. A random kernel was recorded with the position of its key.
  virtual void run(std::span<std::byte* const> buffers, std::span<const std::uint64_t> keys,
                   bool is_profiling) = 0;
};

class Script {
 public:
  virtual ~Script() = default;

  [[nodiscard]] virtual std::unique_ptr<ScriptRunner> runner() const = 0;

  // Whether a precious buffer may be given the memory that holds the caller's state.
  [[nodiscard]] virtual bool may_overwrite(std::size_t buffer) const = 0;

  [[nodiscard]] virtual std::string describe(bool with_times) const = 0;
  virtual void forget_times() const = 0;
};

}  // namespace gradus::detail::kernels
