// The forward pass, and the one way in which ops run: compute a value, and remember where it came
// from. For arrays, computing is the op's shape rule, an allocation, and the op's kernel.
#pragma once

#include "graph/compute.hpp"
#include "graph/interceptor.hpp"

namespace gradus::detail {

// Runs `op`, and links the result to its inputs if any of them is tracked.
Tensor apply(const Op& op, Inputs inputs, Attributes attributes = {});

// The same on a list of handles.
Tensor apply_to(const Op& op, std::span<const Tensor> operands, Attributes attributes = {});

// Makes `node` a part of the graph, and holds on to the values that its backward rule will read.
[[gnu::always_inline]] inline void link(Node& node, Inputs inputs, Reads reads) {
  std::uint32_t depth = 0;
  for (const Input input : inputs) depth = std::max(depth, input->depth);
#pragma GCC unroll 3
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Node& input = *inputs[i].node;
    const bool needs_value = (reads & reads_input(i)) != 0;
    const Edge edge{&input, input.tracked, needs_value};
    input.holders.add(needs_value ? Node::handle : Node::link);
    node.inputs().data()[i] = edge;
  }
  node.tracked = true;
  node.input_count = static_cast<std::uint32_t>(inputs.size());
  node.depth = depth + 1;
  if ((reads & reads_output) != 0 && node.is_large) {
    node.needs_own_value = true;
    node.holders.add(Node::value_holder);
  }
}

// The body of apply(). A caller that knows its op has the compiler fold all these tests away.
[[gnu::always_inline]] inline Tensor apply_inline(const Op& op, Inputs inputs,
                                                  Attributes attributes) {
  if (modes.interceptor != nullptr) return modes.interceptor->apply(op, inputs, attributes);

  bool tracked = false;
  bool all_scalars = op.scalar[0].value != nullptr;
  Reads reads = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    all_scalars = all_scalars && inputs[i]->is_scalar();
    tracked = tracked || inputs[i]->tracked;
    reads |= inputs[i]->tracked ? op.reads_for(i) : 0;
  }
  tracked = tracked && modes.tracking && op.differentiable;

  if (all_scalars) {
    Tensor result = compute_scalar(op, inputs);
    if (tracked) link(*Access::node(result), inputs, reads);
    return result;
  }
  Tensor result = compute_array(op, inputs, attributes, tracked);
  if (tracked && is_floating(view_of(result).dtype)) link(node_of(result), inputs, reads);
  return result;
}

}  // namespace gradus::detail
