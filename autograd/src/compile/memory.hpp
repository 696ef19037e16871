// The fifth pass: memory for each buffer.
#pragma once

#include "compile/schedule.hpp"

namespace gradus::detail {

struct Memory {
  Memory() = default;
  Memory(const Program& program, const Placement& placement, const Fusion& fusion,
         const Schedule& schedule);

  static constexpr Index elsewhere = -1;

  Index arena_bytes = 0;
  std::vector<Index> offsets;  // by buffer: its place in the arena, or `elsewhere`

  // By output: it may go straight over the value or the gradient that it replaces, because by then
  // nothing reads that any more and nothing can fail.
  std::vector<bool> overwrites;

  // By output: it is a gradient whose old value the step throws away unread. That one may be
  // overwritten while a kernel can still run out of memory, since it can then be cleared.
  std::vector<bool> is_discarded;
};

}  // namespace gradus::detail
