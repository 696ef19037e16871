// The forward pass: compute a value, and remember where it came from.
#include "graph/apply.hpp"

#include "graph/make_node.hpp"

namespace gradus::detail {
namespace {

// Makes `node` a part of the graph, and holds on to the values that its backward rule will read.
inline void link(Node& node, Inputs inputs, Reads reads) {
  node.tracked = true;
  node.input_count = static_cast<std::uint32_t>(inputs.size());
  std::uint32_t depth = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Node& input = *inputs[i].node;
    const bool needs_value = (reads & reads_input(i)) != 0;
    input.holders.add(needs_value ? Node::handle : Node::link);
    node.inputs()[i] = {&input, input.tracked, needs_value};
    depth = std::max(depth, input.depth);
  }
  node.depth = depth + 1;
  if ((reads & reads_output) != 0 && node.is_large) {
    node.needs_own_value = true;
    node.holders.add(Node::value_holder);
  }
}

inline Tensor compute_scalar(const Op& op, Inputs inputs, bool tracked) {
  std::array<double, ScalarRule::most_inputs> numbers{};
  DType dtype = f32;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    numbers[i] = inputs[i]->scalar();
    dtype = std::max(dtype, inputs[i]->value.dtype);
  }
  const double number = op.scalar[dtype == f64 ? 1 : 0].value(numbers.data());
  return make_scalar(number, dtype, &op, tracked ? inputs.size() : 0);
}

[[gnu::noinline]] Tensor compute_array(const Op& op, Inputs inputs, Sizes attributes,
                                       bool tracked) {
  const InputViews views(inputs);
  const Arguments arguments = views.with(attributes);
  const Layout layout = op.infer(arguments);
  Tensor result = make_tensor(layout, layout.is_view ? inputs[0].node : nullptr, &op,
                              tracked ? inputs.size() : 0, tracked ? attributes : Sizes());
  if (!layout.is_view) op.compute(arguments, view_of(result));
  return result;
}

}  // namespace

Tensor apply(const Op& op, Inputs inputs, Attributes attributes) {
  if (modes.interceptor != nullptr) return modes.interceptor->apply(op, inputs, attributes);

  bool tracked = false;
  bool all_scalars = op.scalar[0].value != nullptr;
  Reads reads = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    all_scalars = all_scalars && inputs[i]->is_scalar();
    if (!inputs[i]->tracked) continue;
    tracked = modes.tracking && op.differentiable;
    reads |= op.reads[std::min(i, op.reads.size() - 1)];
  }

  Tensor result = all_scalars ? compute_scalar(op, inputs, tracked)
                              : compute_array(op, inputs, attributes, tracked);
  Node& node = *Access::node(result);
  if (tracked && is_floating(node.value.dtype)) link(node, inputs, reads);
  return result;
}

Tensor Op::rerun(Inputs inputs, Attributes attributes) const {
  return apply(*this, inputs, attributes);
}

}  // namespace gradus::detail
