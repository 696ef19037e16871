// What a Tensor can be asked about itself.
#include <gradus/extend.hpp>
#include <gradus/tensor.hpp>

#include "graph/apply.hpp"
#include "graph/make_node.hpp"
#include "kernels/copy.hpp"

namespace gradus {

using namespace detail;

namespace {

Node& checked(const Tensor& t, const char* name, Location where) {
  const Call call(name, where);
  return node_of(t);
}

}  // namespace

Tensor::Tensor(double value, Location where) {
  const Call call("Tensor", where);
  *this = make_scalar(value, f64);
}

Shape Tensor::shape(Location where) const { return checked(*this, "shape", where).value.shape(); }
DType Tensor::dtype(Location where) const {
  return stand_in(checked(*this, "dtype", where)).value.dtype;
}
Device Tensor::device(Location where) const {
  return stand_in(checked(*this, "device", where)).value.device;
}
int Tensor::rank(Location where) const { return checked(*this, "rank", where).value.rank; }

std::int64_t Tensor::numel(Location where) const {
  return checked(*this, "numel", where).value.count;
}

bool Tensor::requires_grad(Location where) const {
  return stand_in(checked(*this, "requires_grad", where)).tracked;
}

void Tensor::copy_to(void* destination, DType dtype, Location where) const {
  const Call call("to_vector", where);
  const Node* node = &to_read(node_of(*this));
  if (dtype == f64 && node->is_scalar()) {
    *static_cast<double*>(destination) = node->scalar();
    return;
  }
  const Layout layout(dtype, node->value.dims());
  kernels::copy(node->value, layout.at(static_cast<std::byte*>(destination)));
}

double Tensor::item(Location where) const {
  const Call call("item", where);
  if (view_of(*this).count != 1) {
    fail("needs one element, but the shape is {}; reduce the tensor first, or use to_vector",
         shape());
  }
  double number = 0;
  copy_to(&number, f64, where);
  return number;
}

// A conversion takes no arguments, so the line is that on which the tensor was computed.
Tensor::operator bool() const {
  const Call call("a tensor as a condition", defined() ? node_->where : Location());
  return item() != 0;
}

Tensor Tensor::named(std::string_view name, Location where) const {
  checked(*this, "named", where).make_annex().name = name;
  return *this;
}

std::string Tensor::name(Location where) const {
  const Node& node = checked(*this, "name", where);
  return node.annex != nullptr ? node.annex->name : "";
}

bool extend::is_variable(const Tensor& t, Location where) {
  return checked(t, "is_variable", where).role == Role::variable;
}

bool extend::is_buffer(const Tensor& t, Location where) {
  return checked(t, "is_buffer", where).role == Role::buffer;
}

const void* extend::identity(const Tensor& t) { return Access::node(t); }

}  // namespace gradus
