// Holding nodes and their values, and freeing them.
#include "graph/node.hpp"

#include <cstring>
#include <gradus/substitution.hpp>

#include "base/scoped.hpp"
#include "graph/op.hpp"

namespace gradus::detail {
namespace {

[[gnu::noinline]] void drop_value(Node& node) {
  if (node.holders.subtract(Node::value_holder) >= Node::value_holder) return;
  node.storage = {};
  node.value.data = nullptr;
}

// The link goes second: it keeps other threads from freeing the node meanwhile.
[[gnu::noinline]] bool let_go_of_large(Node& node) {
  drop_value(node);
  return static_cast<std::uint32_t>(node.holders.subtract(Node::link)) == 0;
}

// Gives up a link, and a hold on the value if `with_value`. True if the node is now to be freed.
inline bool let_go(Node& node, bool with_value) {
  const std::uint64_t share = with_value ? Node::handle : Node::link;
  if (node.holders.get() == share) return true;
  if (with_value && node.is_large) return let_go_of_large(node);
  return static_cast<std::uint32_t>(node.holders.subtract(share)) == 0;
}

// The list of the free_graph that is destroying a node on this thread, if one is.
constinit thread_local Node** freeing = nullptr;

// A hook or a custom op may hold tensors. Those that die with it join the list.
[[gnu::noinline]] Node* destroy(Node& node, Node* dead) {
  const Scoped listing(freeing, &dead);
  node.~Node();
  return dead;
}

// A loop and not a recursion, because a graph can be far deeper than a stack.
[[gnu::noinline]] void free_graph(Node* root) {
  if (freeing != nullptr) {
    root->next_to_free = std::exchange(*freeing, root);
    return;
  }
  root->next_to_free = nullptr;
  for (Node* dead = root; dead != nullptr;) {
    Node* node = std::exchange(dead, dead->next_to_free);
    for (const Edge& edge : node->inputs()) {
      if (let_go(*edge.node, edge.needs_value))
        edge.node->next_to_free = std::exchange(dead, edge.node);
    }
    const pool::SizeClass size_class = node->size_class;
    if (node->annex != nullptr || node->storage) dead = destroy(*node, dead);
    pool::deallocate(node, size_class);
  }
}

constinit thread_local extend::Substitution::Substitutes* substitutes = nullptr;

[[gnu::noinline]] Node* substitute_for(Node* node) {
  const auto found = substitutes->find(node);
  if (found == substitutes->end()) return node;
  found->second.was_used = true;
  return Access::node(found->second.tensor);
}

}  // namespace

Node* copy_handle(Node* node) noexcept {
  if (substitutes != nullptr) node = substitute_for(node);
  node->holders.add(Node::handle);
  return node;
}

void release_handle(Node* node) noexcept {
  if (let_go(*node, true)) free_graph(node);
}

void Node::share(const Node& owner, const View& source) {
  for (int axis = 0; axis < value.rank; ++axis) {
    const_cast<Index*>(value.strides)[axis] = source.strides[axis];
  }
  value.count = source.count;
  value.dtype = source.dtype;
  value.dense = source.dense;
  value.device = source.device;
  // One element is copied, so that it does not keep a large array alive.
  if ((source.count <= 1 && source.device == cpu) || !owner.storage) {
    if (source.count > 0) std::memmove(element.data(), source.data, size_of(source.dtype));
    value.data = element.data();
    storage = {};
  } else {
    value.data = source.data;
    storage = owner.storage;
  }
  // Written only on a change, because other threads may be dropping graphs that use a variable.
  const bool large = storage.bytes() > small_bytes;
  if (is_large != large) is_large = large;
}

Annex& Node::make_annex() {
  if (annex == nullptr) annex = std::make_unique<Annex>();
  return *annex;
}

void Node::release_values() {
  for (Edge& edge : inputs()) {
    if (!edge.needs_value || !edge.node->is_large) continue;
    edge.needs_value = false;
    drop_value(*edge.node);
  }
  if (std::exchange(needs_own_value, false)) drop_value(*this);
}

void fail_undefined() { fail("a tensor is undefined: it was default-constructed or moved from"); }

std::string describe(const Node& node) {
  std::string text = node.role == Role::variable ? "the variable"
                     : node.role == Role::buffer ? "the buffer"
                     : node.op == nullptr        ? "the constant"
                     : node.input_count == 0     ? "the tensor"
                                                 : fmt::format("the {} result", node.op->name);
  if (node.is_named()) text += " \"" + node.annex->name + '"';
  return fmt::format("{} from {}", text, describe(node.where));
}

}  // namespace gradus::detail

gradus::extend::Substitution::Substitution(Substitutes& substitutes)
    : outer_(std::exchange(detail::substitutes, &substitutes)) {}
gradus::extend::Substitution::~Substitution() { detail::substitutes = outer_; }
