// Variables and buffers: the only tensors that can be written, and their gradients.
#include <gradus/create.hpp>
#include <gradus/extend.hpp>

#include "graph/apply.hpp"
#include "ops/broadcast.hpp"
#include "ops/constant.hpp"
#include "ops/transfer.hpp"

namespace gradus {

using namespace detail;

namespace {

// The value of `t` in the form that a leaf keeps: dense, and all of its storage. No value is ever
// overwritten, so a leaf can share that storage with `t`.
Tensor as_leaf_value(const Tensor& t, DType dtype, Sizes shape, Device device) {
  const Node& node = node_of(t);
  const View& view = node.value;
  const bool is_whole = view.dense && (!node.storage || view.bytes() == node.storage.bytes());
  const bool fits =
      is_whole && view.dtype == dtype && view.rank == shape.size() && view.device == device;
  if (fits && modes.interceptor == nullptr) return t;
  const NoGrad untracked;
  return copy_as(moved_to(t, device), dtype, shape);
}

Tensor make_leaf(const Tensor& value, Role role, std::string_view name) {
  const View& view = view_of(value);
  Tensor leaf = detach(as_leaf_value(value, view.dtype, view.dims(), view.device));
  Node& node = node_of(leaf);
  node.op = nullptr;
  node.role = role;
  stamp_birth(node);
  node.tracked = role == Role::variable;
  node.make_annex().name = name;
  return leaf;
}

Node& leaf_of(const Tensor& t) {
  Node& node = node_of(t);
  if (node.role == Role::result) {
    fail("{} is not a variable; make one from it with variable(t)", describe(node));
  }
  return to_write(node);
}

Node& variable_of(const Tensor& t) {
  Node& node = leaf_of(t);
  if (node.role != Role::variable) fail("{} has no gradient", describe(node));
  return node;
}

void write(Node& leaf, const Tensor& value, DType dtype, Device device) {
  const Tensor source = as_leaf_value(value, dtype, leaf.value.dims(), device);
  leaf.share(node_of(source), view_of(source));
  stamp_write(leaf);
  if (modes.interceptor != nullptr) modes.interceptor->wrote(leaf, node_of(source));
}

Tensor stored_gradient(const Tensor& t) {
  Annex* annex = stand_in(node_of(t)).annex.get();
  if (annex == nullptr) return {};
  const std::lock_guard guard(annex->gradient.lock);
  return annex->gradient.get();
}

void store_gradient(Annex& annex, Tensor gradient) {
  const std::lock_guard guard(annex.gradient.lock);
  annex.gradient.set(std::move(gradient));
}

void convert_leaf(const Tensor& leaf, DType dtype, Device device) {
  Node& node = leaf_of(leaf);
  if (node.value.dtype == dtype && node.value.device == device) return;
  Tensor gradient = stored_gradient(leaf);
  if (gradient.defined()) gradient = moved_to(cast(gradient, dtype), device);
  write(node, leaf, dtype, device);
  store_gradient(*node.annex, std::move(gradient));
}

}  // namespace

Tensor variable(const Tensor& value, std::string_view name, Location where) {
  const Call call("variable", where);
  require_floating(view_of(value).dtype, "a tensor that gets a gradient");
  return make_leaf(value, Role::variable, name);
}

Tensor variable(double value, std::string_view name, Location where) {
  const Call call("variable", where);
  return make_leaf(Tensor(value), Role::variable, name);
}

Tensor extend::buffer(const Tensor& value, std::string_view name, Location where) {
  const Call call("buffer", where);
  return make_leaf(value, Role::buffer, name);
}

void Tensor::assign(const Operand& value) const {
  const Call call("assign", value.where);
  Node& leaf = leaf_of(*this);
  const DType dtype = leaf.value.dtype;
  if (value.tensor == nullptr)
    return write(leaf, constant(value.number, dtype), dtype, leaf.value.device);
  const View& view = view_of(*value.tensor);
  if (view.rank != 0 && !same_shape(view, leaf.value)) {
    fail("{} has the shape {}, but the new value has {}", describe(leaf), leaf.value.shape(),
         view.shape());
  }
  write(leaf, *value.tensor, dtype, leaf.value.device);
}

void extend::convert_in_place(const Tensor& leaf, DType dtype, Location where) {
  const Call call("to", where);
  const Node& node = leaf_of(leaf);
  if (node.role == Role::variable) require_floating(dtype, "a variable");
  convert_leaf(leaf, dtype, node.value.device);
}

void extend::convert_in_place(const Tensor& leaf, Device device, Location where) {
  const Call call("to", where);
  convert_leaf(leaf, leaf_of(leaf).value.dtype, device);
}

void Tensor::requires_grad(bool wanted, Location where) const {
  const Call call("requires_grad", where);
  variable_of(*this).tracked = wanted;
}

Tensor Tensor::grad(Location where) const {
  const Call call("grad", where);
  if (Tensor gradient = stored_gradient(*this); gradient.defined()) return gradient;
  const Node& node = node_of(*this);
  if (node.role == Role::variable) return filled_like(node.value, 0);
  if (!node.tracked) {
    fail("{} is not tracked, so it has no gradient; make it with variable(t)", describe(node));
  }
  fail(
      "the gradient of {} was not kept; label it with named() before the sweep, or call "
      "backward({{.keep_grads = true}})",
      describe(node));
}

bool Tensor::has_grad(Location where) const {
  const Call call("has_grad", where);
  const Annex* annex = stand_in(node_of(*this)).annex.get();
  return annex != nullptr && annex->gradient.exists();
}

void Tensor::set_grad(const Tensor& gradient, Location where) const {
  const Call call("set_grad", where);
  const Node& node = variable_of(*this);
  if (!same_shape(view_of(gradient), node.value)) {
    fail("{} has the shape {}, but the gradient has {}", describe(node), node.value.shape(),
         gradient.shape());
  }
  store_gradient(*node.annex, as_leaf_value(detach(gradient), node.value.dtype, node.value.dims(),
                                            node.value.device));
}

void Tensor::zero_grad(Location where) const {
  const Call call("zero_grad", where);
  const Node& node = node_of(*this).role == Role::result ? node_of(*this) : leaf_of(*this);
  if (node.annex != nullptr) store_gradient(*node.annex, {});
}

}  // namespace gradus
