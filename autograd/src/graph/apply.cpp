// The parts of apply() that are not worth inlining.
#include "graph/apply.hpp"

#include "base/scoped.hpp"

namespace gradus::detail {

Tensor apply(const Op& op, Inputs inputs, Attributes attributes) {
  return apply_inline(op, inputs, attributes);
}

Tensor compute_array(const Op& op, Inputs inputs, Sizes attributes, bool tracked) {
  const InputViews views(inputs);
  const Arguments arguments = views.with(attributes);
  const Layout layout = op.infer(arguments);
  Tensor result = make_tensor(layout, layout.is_view ? inputs[0].node : nullptr, &op,
                              tracked ? inputs.size() : 0, tracked ? attributes : Sizes());
  if (!layout.is_view) op.compute(arguments, view_of(result));
  return result;
}

Tensor Interceptor::apply(const Op& op, Inputs inputs, Attributes attributes) {
  const Scoped outside(modes.interceptor, outer_);
  return detail::apply(op, inputs, attributes);
}

TensorList Interceptor::call(const ListFunction& function, const TensorList& inputs) {
  return outer_ != nullptr ? outer_->call(function, inputs) : function(inputs);
}

TensorList call_user(const ListFunction& function, const TensorList& inputs) {
  const auto as_callback = [function](const TensorList& arguments) {
    const Callback callback;
    return function(arguments);
  };
  if (modes.interceptor == nullptr) return as_callback(inputs);
  return modes.interceptor->call(as_callback, inputs);
}

void refuse_read(const Node& node, const char* why) {
  try {
    fail(
        "cannot read the value of {}, which {}. Choose between tensors with where(), or return the "
        "tensor and read it outside",
        describe(node), why);
  } catch (const Error& error) {
    throw RefusedRead(error);
  }
}

std::uint64_t new_mark() {
  static constinit Counter marks(0);
  return marks.add(1);
}

Tensor Op::rerun(Inputs inputs, Attributes attributes) const {
  return apply(*this, inputs, attributes);
}

}  // namespace gradus::detail
