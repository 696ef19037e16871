// Allocating nodes, each stamped with the user's line, the module and the time.
#pragma once

#include <new>

#include "graph/modes.hpp"
#include "graph/node.hpp"

namespace gradus::detail {

// It ticks whenever a variable or a buffer is made or written.
extern constinit Counter write_clock;

// Sets a new node apart from all older ones, so that a search for it can pass those by.
inline void stamp_birth(Node& node) { node.time = write_clock.add(1); }

// Notes that a variable or a buffer has a new value, so that older graphs refuse to be swept.
inline void stamp_write(Node& leaf) {
  leaf.time = write_clock.add(1);
  leaf.annex->last_write = call_site.where;
  leaf.annex->was_written = true;
}

// A node with room for `inputs` edges and `rank` axes. Its value is still to be described.
inline Node* allocate_node(const Op* op, std::size_t rank, std::size_t inputs, Sizes attributes) {
  const auto size_class = pool::class_of(sizeof(Node) + inputs * sizeof(Edge) +
                                         (2 * rank + attributes.size()) * sizeof(Index));
  const Location where = call_site.where;
  const ScopePath* scope = modes.scope;
  const std::uint64_t time = write_clock.get();
  auto* node = new (pool::allocate(size_class)) Node;
  auto* sizes = reinterpret_cast<Index*>(reinterpret_cast<Edge*>(node + 1) + inputs);
  node->op = op;
  node->value.sizes = sizes;
  node->value.strides = sizes + rank;
  node->value.rank = static_cast<std::uint8_t>(rank);
  node->value.device = cpu;
  node->where = where;
  node->scope = scope;
  node->time = time;
  node->input_count = 0;
  node->attribute_count = static_cast<std::uint32_t>(attributes.size());
  node->size_class = size_class;
  for (std::size_t i = 0; i < attributes.size(); ++i) sizes[2 * rank + i] = attributes[i];
  return node;
}

// A floating-point scalar.
inline Tensor make_scalar(double number, DType dtype, const Op* op = nullptr,
                          std::size_t inputs = 0) {
  Node* node = allocate_node(op, 0, inputs, {});
  node->value.data = node->element.data();
  node->value.count = 1;
  node->value.dtype = dtype;
  node->value.dense = true;
  if (dtype == f64) {
    new (node->element.data()) double(number);
  } else {
    new (node->element.data()) float(static_cast<float>(number));
  }
  return Access::adopt(node);
}

// A tensor with fresh, uninitialised elements, or, if `layout` is a view, with those of `owner`.
Tensor make_tensor(const Layout& layout, const Node* owner = nullptr, const Op* op = nullptr,
                   std::size_t inputs = 0, Sizes attributes = {});

// A tensor on memory that is not the engine's, and which `owner`, if there is one, keeps alive.
Tensor make_borrowed(const Layout& layout, const void* data, std::shared_ptr<const void> owner);

}  // namespace gradus::detail
