// The node: one value, the op that made it, and links to that op's inputs.
//
// A Tensor is a pointer to a Node. Links only lead to older nodes, so counting them is enough to
// free a graph. Who needs the *value* is counted apart: a large value goes as soon as no handle and
// no backward rule can read it, even though the node stays on as part of the graph.
#pragma once

#include <cstdint>
#include <gradus/tensor.hpp>
#include <memory>
#include <span>
#include <string>

#include "base/counter.hpp"
#include "base/error.hpp"
#include "base/storage.hpp"
#include "base/view.hpp"
#include "graph/annex.hpp"

namespace gradus::detail {

enum class Role : std::uint8_t { result, variable, buffer };

struct Edge {
  Node* node;
  bool tracked;      // the input wanted a gradient when the op ran
  bool needs_value;  // the op's backward rule reads the input
};

// Its edges, sizes, strides and the op's attributes follow it, in the same allocation.
struct Node {
  // Both counts share a word, so that a handle, which holds one of each, costs one addition.
  static constexpr std::uint64_t link = 1;
  static constexpr std::uint64_t value_holder = std::uint64_t{1} << 32;
  static constexpr std::uint64_t handle = link + value_holder;

  // Values up to this size stay for as long as their node, so that a swept graph can be drawn.
  static constexpr Index small_bytes = 1024;

  Counter holders{handle};
  const Op* op;  // null for a leaf
  View value;
  Storage storage;  // empty if the value is one element on the CPU, which then lies in `element`
  alignas(8) std::array<std::byte, 8> element;
  std::unique_ptr<Annex> annex;  // a name, a stored gradient, hooks
  Location where;                // the user's line
  const ScopePath* scope;        // the module in which it was made
  union {
    std::uint64_t time;  // on the write clock, when it was made or last written
    Node* next_to_free;
  };
  std::uint32_t input_count;  // 0 unless it is tracked
  std::uint32_t depth = 0;    // the longest path to a leaf
  std::uint32_t attribute_count;
  pool::SizeClass size_class;
  Role role = Role::result;
  bool tracked = false;
  bool is_large = false;
  bool is_number = false;        // it stands for a C++ number, and takes the type of what it meets
  bool of_scalars = false;       // it was computed by its op's ScalarRule
  bool needs_own_value = false;  // the backward rule reads the result
  bool swept = false;            // backward() has passed and let go of what the rule needed

  [[nodiscard]] std::span<Edge> inputs() const {
    return {reinterpret_cast<Edge*>(const_cast<Node*>(this) + 1), input_count};
  }
  [[nodiscard]] Sizes attributes() const { return {value.strides + value.rank, attribute_count}; }

  [[nodiscard]] bool is_named() const { return annex != nullptr && !annex->name.empty(); }
  [[nodiscard]] bool has_hooks() const { return annex != nullptr && annex->has_hooks(); }
  [[nodiscard]] bool is_scalar() const {
    return value.rank == 0 && is_floating(value.dtype) && value.device == cpu;
  }
  [[nodiscard]] double scalar() const {
    return value.dtype == f64 ? *value.as<double>() : *value.as<float>();
  }

  // Whether the caller's handle is the only way to reach these elements, so that it may write them.
  [[nodiscard]] bool is_exclusive() const {
    return holders.get() == handle && value.dense && !tracked && !storage.is_shared();
  }

  Annex& make_annex();

  // Takes on the elements of `source`, a view of `owner`'s memory in this node's shape.
  void share(const Node& owner, const View& source);

  // Lets go of the large values that its backward rule needed.
  void release_values();
};

// The bridge between handles and nodes.
struct Access {
  static Node* node(const Tensor& t) { return t.node_; }
  static Tensor adopt(Node* node) {
    Tensor t;
    t.node_ = node;
    return t;
  }
};

[[noreturn]] void fail_undefined();

inline Node& node_of(const Tensor& t) {
  if (!t.defined()) fail_undefined();
  return *Access::node(t);
}

inline void require_defined(std::span<const Tensor> tensors) {
  for (const Tensor& t : tensors) node_of(t);
}

inline const View& view_of(const Tensor& t) { return node_of(t).value; }

// A new handle. The node's value must be small, or held by somebody.
inline Tensor handle_to(Node& node) {
  node.holders.add(Node::handle);
  return Access::adopt(&node);
}

// Such as `the variable "w" from main.cpp:7`, for messages.
std::string describe(const Node& node);

}  // namespace gradus::detail
