// A kernel, or one thread's share of it, with everything decided but where its buffers are.
#pragma once

#include <memory>

#include "compile/memory.hpp"

namespace gradus::detail {

// What a running task may touch.
struct Workspace {
  std::byte* const* buffers;  // by value
  std::byte* scratch;         // this thread's own
  const std::uint64_t* keys;  // of this call's random draws
};

class Task {
 public:
  virtual ~Task() = default;
  virtual void run(const Workspace& workspace) const = 0;

  Index scratch_bytes = 0;
  std::uint32_t kernel = 0;
};

// A place in a buffer.
struct Address {
  Address() = default;
  explicit Address(const Placed& placed)
      : buffer(placed.buffer),
        offset(placed.view().count == 0 ? 0 : placed.layout.offset * size_of(placed.layout.dtype)) {
  }

  [[nodiscard]] std::byte* in(const Workspace& workspace) const {
    return workspace.buffers[buffer] + offset;
  }

  ValueId buffer = 0;
  Index offset = 0;
};

struct Lowering {
  const Program& program;
  const Placement& placement;
  const Fusion& fusion;
};

std::unique_ptr<Task> op_task(const Lowering& from, const Kernel& kernel, Share share);
std::unique_ptr<Task> tile_task(const Lowering& from, const Kernel& kernel, Share share);
std::unique_ptr<Task> scalar_task(const Lowering& from, const Kernel& kernel);

}  // namespace gradus::detail
