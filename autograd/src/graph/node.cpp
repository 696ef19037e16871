// The life and death of nodes and of their values.
#include "graph/node.hpp"

#include <cstring>
#include <gradus/substitution.hpp>

#include "graph/make_node.hpp"
#include "graph/op.hpp"
#include "kernels/accelerator.hpp"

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

[[gnu::noinline]] void destroy(Node& node) { node.~Node(); }

// A loop and not a recursion, because a graph can be far deeper than a stack.
[[gnu::noinline]] void free_graph(Node* root) {
  root->next_to_free = nullptr;
  for (Node* dead = root; dead != nullptr;) {
    Node* node = std::exchange(dead, dead->next_to_free);
    for (const Edge& edge : node->inputs()) {
      if (let_go(*edge.node, edge.needs_value))
        edge.node->next_to_free = std::exchange(dead, edge.node);
    }
    const pool::SizeClass size_class = node->size_class;
    if (node->annex != nullptr || node->storage) destroy(*node);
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

constinit Counter write_clock(0);

Node* copy_handle(Node* node) noexcept {
  if (substitutes != nullptr) node = substitute_for(node);
  node->holders.add(Node::handle);
  return node;
}

void release_handle(Node* node) noexcept {
  if (let_go(*node, true)) free_graph(node);
}

Tensor make_tensor(const Layout& layout, const Node* owner, const Op* op, std::size_t inputs,
                   Sizes attributes) {
  Node* node = allocate_node(op, layout.rank, inputs, attributes);
  Tensor tensor = Access::adopt(node);
  for (int axis = 0; axis < layout.rank; ++axis) {
    const_cast<Index*>(node->value.sizes)[axis] = layout.sizes[axis];
  }
  if (layout.is_view) {
    node->share(*owner, layout.at(owner->value.data));
    return tensor;
  }

  View& value = node->value;
  value.count = layout.rank == 0 ? 1 : layout.sizes[0] * layout.strides[0];
  value.dtype = layout.dtype;
  value.dense = true;
  for (int axis = 0; axis < layout.rank; ++axis) {
    const_cast<Index*>(value.strides)[axis] = layout.strides[axis];
  }
  if (layout.device == cpu) {
    if (value.count > 1) node->storage = Storage(value.bytes());
    value.data = node->storage ? node->storage.data() : node->element.data();
  } else {
    kernels::DeviceMemory memory = kernels::accelerator().allocate(value.bytes());
    node->storage = std::move(memory.storage);
    value.data = memory.data;
    value.device = layout.device;
  }
  node->is_large = value.bytes() > Node::small_bytes;
  return tensor;
}

Tensor make_borrowed(const Layout& layout, const void* data, std::shared_ptr<const void> owner) {
  Tensor tensor = Access::adopt(allocate_node(nullptr, layout.rank, 0, {}));
  View& value = node_of(tensor).value;
  std::copy_n(layout.sizes.begin(), layout.rank, const_cast<Index*>(value.sizes));
  std::copy_n(layout.strides.begin(), layout.rank, const_cast<Index*>(value.strides));
  const View given = layout.at(static_cast<std::byte*>(const_cast<void*>(data)));
  value = {given.data, value.sizes, value.strides, given.count,
           given.rank, given.dtype, given.dense,   cpu};
  node_of(tensor).storage = Storage(std::move(owner));
  return tensor;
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

bool Annex::has_hooks() const {
  return std::ranges::any_of(hooks, [](const auto& hook) { return hook->call != nullptr; });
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
                                                 : fmt::format("the {} result", node.op->name);
  if (node.is_named()) text += " \"" + node.annex->name + '"';
  return fmt::format("{} from {}", text, describe(node.where));
}

}  // namespace gradus::detail

gradus::extend::Substitution::Substitution(Substitutes& substitutes)
    : outer_(std::exchange(detail::substitutes, &substitutes)) {}
gradus::extend::Substitution::~Substitution() { detail::substitutes = outer_; }
