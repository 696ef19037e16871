// The parts of apply() that are not worth inlining.
#include "graph/apply.hpp"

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

Tensor Op::rerun(Inputs inputs, Attributes attributes) const {
  return apply(*this, inputs, attributes);
}

}  // namespace gradus::detail
