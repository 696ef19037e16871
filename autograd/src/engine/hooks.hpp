// Running a tensor's gradient hooks.
#pragma once

#include "graph/node.hpp"

namespace gradus::detail {

// The gradient of `node`, after each of its hooks has had its turn.
Tensor through_hooks(const Node& node, Tensor gradient);

}  // namespace gradus::detail
