// The second pass: where each value's elements lie. Views need no kernel after this.
#pragma once

#include "trace/program.hpp"

namespace gradus::detail {

// Elements of the buffer that belongs to the value `buffer`.
struct Placed {
  ValueId buffer;
  Layout layout;

  // With no memory behind it.
  [[nodiscard]] View view() const { return layout.form(); }
};

struct Placement {
  // Adds a copy to `program` for each output that would not have a dense buffer to itself.
  explicit Placement(Program& program);

  [[nodiscard]] const Placed& operator[](ValueId id) const { return values[id]; }
  [[nodiscard]] bool is_view(ValueId id) const { return values[id].buffer != id; }

  // Whether `placed` is all of its buffer, in order.
  [[nodiscard]] bool is_whole(const Placed& placed) const;

  std::vector<Placed> values;
  std::vector<bool> is_output;  // by buffer
  std::vector<bool> is_sent;    // by buffer: it is on the CPU, and a device reads it
};

}  // namespace gradus::detail
