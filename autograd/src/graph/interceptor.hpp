// The hook that takes over a thread's ops.
#pragma once

#include "graph/op.hpp"

namespace gradus::detail {

// Set as `modes.interceptor`, it sees all that a thread does to tensors.
class Interceptor {
 public:
  virtual Tensor apply(const Op& op, Inputs inputs, Attributes attributes) = 0;

  // The node whose value is to leave the graph in place of this one's, as by item().
  virtual Node& to_read(Node& node) = 0;

  // The node whose value or gradient is to be written in place of this variable's or buffer's.
  virtual Node& to_write(Node& leaf) = 0;

 protected:
  ~Interceptor() = default;
};

}  // namespace gradus::detail
