// ModuleList, Sequential and Residual.
#include <gradus/extend.hpp>
#include <gradus/nn/containers.hpp>
#include <gradus/pointwise.hpp>
#include <string>

namespace gradus::nn {

void ModuleList::push_back(const AnyModule& module, ChildOptions options) {
  const extend::Call call("push_back", module.where);
  add_child(std::to_string(size()), module, options);
}

std::int64_t ModuleList::size() const { return std::ssize(named_children()); }

const Module& ModuleList::operator[](Subscript index) const {
  const std::int64_t position = index.value < 0 ? index.value + size() : index.value;
  if (position < 0 || position >= size()) {
    const extend::Call call("ModuleList", index.where);
    extend::fail("index {} is out of range for {} modules", index.value, size());
  }
  return *named_children()[static_cast<std::size_t>(position)].module;
}

void ModuleList::refuse_type(Subscript index) const {
  const extend::Call call("at", index.where);
  extend::fail("module {} is {}, not the type asked for", index.value, (*this)[index].describe());
}

Tensor Sequential::forward(const Tensor& x) const {
  const extend::Call call("Sequential");
  Tensor y = x;
  for (const NamedModule& layer : named_children()) y = call_child(layer, y);
  return y;
}

Residual::Residual(const AnyModule& body) {
  const extend::Call call("Residual", body.where);
  add_child("body", body);
}

Residual::Residual(const AnyModule& body, const AnyModule& shortcut) : Residual(body) {
  const extend::Call call("Residual", shortcut.where);
  add_child("shortcut", shortcut);
}

Tensor Residual::forward(const Tensor& x) const {
  const extend::Call call("Residual");
  const std::vector<NamedModule>& parts = named_children();
  const Tensor change = call_child(parts[0], x);
  const Tensor carried = parts.size() > 1 ? call_child(parts[1], x) : x;
  if (change.shape() != carried.shape()) {
    extend::fail(
        "the body gives the shape {}, but the shortcut carries {}. Pass a second module that "
        "brings the input to the body's shape",
        change.shape(), carried.shape());
  }
  return carried + change;
}

}  // namespace gradus::nn
