// Higher derivatives of a fused op, through the same function in simpler ops.
#pragma once

#include "graph/op.hpp"

namespace gradus::detail {

// A fused op's function, applied afresh to aliases of the node's inputs.
struct Composition {
  explicit Composition(const Applied& applied);

  pool::Vector<Tensor> inputs;
  Tensor result;
};

}  // namespace gradus::detail
