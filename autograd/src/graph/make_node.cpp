// Gives new nodes their memory.
#include "graph/make_node.hpp"

#include "kernels/accelerator.hpp"

namespace gradus::detail {

constinit Counter write_clock(0);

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

}  // namespace gradus::detail
