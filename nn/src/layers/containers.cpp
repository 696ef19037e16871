// ModuleList and Sequential.
#include <gradus/extend.hpp>
#include <gradus/nn/containers.hpp>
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

}  // namespace gradus::nn
