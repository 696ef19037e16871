// The checks on entry to a compiled function.
#include "compile/guard.hpp"

#include <gradus/runtime.hpp>

#include "graph/modes.hpp"
#include "kernels/pointwise.hpp"

namespace gradus::detail {

Key key_of(const Invocation& invocation) {
  std::size_t size = 2 + invocation.settings.size();
  for (const Tensor& argument : invocation.tensors) size += 1 + view_of(argument).rank;
  Key key(size);
  Index* next = key.data();
  *next++ = Index{get_num_threads()} << 16 | Index{is_tf32_allowed()} << 1 |
            static_cast<Index>(default_dtype()) << 8 | Index{modes.tracking};
  *next++ = std::bit_cast<Index>(&kernels::loops_of(0));  // differs by SIMD target
  for (const Tensor& argument : invocation.tensors) {
    const Node& node = node_of(argument);
    *next++ = static_cast<Index>(node.value.device) << 32 | Index{node.value.rank} << 24 |
              static_cast<Index>(node.value.dtype) << 16 | static_cast<Index>(node.role) << 8 |
              Index{node.is_number} << 1 | Index{node.tracked};
    for (const Index extent : node.value.dims()) *next++ = extent;
  }
  for (const Index setting : invocation.settings) *next++ = setting;
  return key;
}

bool find_leaves(const Program& program, std::span<const Tensor> arguments,
                 pool::Vector<Node*>& leaves) {
  leaves.resize(program.leaves.size());
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    const Leaf& leaf = program.leaves[i];
    Node* node = leaves[i] =
        Access::node(leaf.captured.defined() ? leaf.captured : arguments[leaf.argument]);
    const bool has_gradient = node->role == Role::variable && node->annex->gradient.exists();
    if (node->tracked != leaf.tracked || node->value.dtype != leaf.dtype ||
        node->value.device != leaf.device || has_gradient != leaf.has_gradient ||
        node->has_hooks() != leaf.has_hooks) {
      return false;
    }
  }
  return std::ranges::all_of(program.flags,
                             [](const FlagUse& use) { return *use.flag == use.before; });
}

bool has_repeats(const Program& program, std::span<Node* const> leaves) {
  // The arguments come first, and no two captured leaves are the same.
  if (program.leaves.empty() || program.leaves.front().captured.defined()) return false;
  pool::Vector<const Node*> sorted(leaves.begin(), leaves.end());
  std::ranges::sort(sorted);
  return std::ranges::adjacent_find(sorted) != sorted.end();
}

}  // namespace gradus::detail
