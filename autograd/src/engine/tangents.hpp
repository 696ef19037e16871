// Forward mode: carrying derivatives from some nodes to a result, through a graph that exists.
#pragma once

#include "engine/ancestry.hpp"
#include "graph/op.hpp"

namespace gradus::detail {

// The derivative of the root of `paths` along `tangents`, one for each of `sources`, which are the
// targets of `paths`. Undefined stands for zero.
Tensor push_forward(const Ancestry& paths, std::span<Node* const> sources, Tangents tangents);

}  // namespace gradus::detail
