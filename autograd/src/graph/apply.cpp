// The parts of apply() that are not worth inlining.
#include "graph/apply.hpp"

#include "base/scoped.hpp"
#include "kernels/memory_order.hpp"

namespace gradus::detail {

namespace {

bool is_on_device(Inputs inputs) {
  return std::ranges::any_of(inputs, [](Input input) { return input->value.device != cpu; });
}

// Puts the result of an op that has an input on a device there too.
[[gnu::noinline]] void follow_inputs(const Op& op, Inputs inputs, Layout& result) {
  if (op.chooses_device || result.is_view) return;
  const View* placed = nullptr;
  const View* left_behind = nullptr;
  for (const Input input : inputs) {
    if (input->value.device != cpu) placed = &input->value;
    if (input->value.device == cpu && input->value.rank > 0) left_behind = &input->value;
  }
  if (!op.has_device_kernel) {
    fail("the op {} has no kernel for {}; move its inputs with to(cpu), and its result back",
         op.name, placed->device);
  }
  if (left_behind != nullptr) {
    fail(
        "a tensor of shape {0} is on {1}, but one of shape {2} is on the cpu; move that with "
        "to({1})",
        placed->shape(), placed->device, left_behind->shape());
  }
  result.device = placed->device;
}

// Lets the result of transposed inputs lie as they do, which spares it a shuffle.
void follow_order(const Arguments& arguments, View& result) {
  if (result.rank < 2 || result.device != cpu) return;
  const View* model = nullptr;
  for (const View* input : arguments.inputs) {
    if (!same_shape(*input, result)) continue;
    if (input->dense) return;
    const Layout ordered = kernels::MemoryOrder(*input).of(*input);
    if (model == nullptr && ordered.form().dense) model = input;
  }
  if (model == nullptr) return;
  std::copy_n(model->strides, model->rank, const_cast<Index*>(result.strides));
  result.dense = false;
}

}  // namespace

Tensor apply(const Op& op, Inputs inputs, Attributes attributes) {
  if (op.family == Family::fused && !op.has_device_kernel && is_on_device(inputs)) {
    TensorList operands;
    for (const Input input : inputs) operands.push_back(handle_to(*input.node));
    return op.compose(operands, attributes);
  }
  return apply_inline(op, inputs, attributes);
}

Tensor apply_to(const Op& op, std::span<const Tensor> operands, Attributes attributes) {
  const pool::Vector<Input> inputs(operands.begin(), operands.end());
  return apply(op, Inputs(inputs), attributes);
}

Tensor compute_array(const Op& op, Inputs inputs, Sizes attributes, bool tracked) {
  const InputViews views(inputs);
  const Arguments arguments = views.with(attributes);
  Layout layout = op.infer(arguments);
  if (is_on_device(inputs)) follow_inputs(op, inputs, layout);
  Tensor result = make_tensor(layout, layout.is_view ? inputs[0].node : nullptr, &op,
                              tracked ? inputs.size() : 0, tracked ? attributes : Sizes());
  if (op.keeps_order) follow_order(arguments, node_of(result).value);
  if (!layout.is_view) op.compute(arguments, view_of(result));
  return result;
}

Tensor Interceptor::apply(const Op& op, Inputs inputs, Attributes attributes) {
  const Scoped outside(modes.interceptor, outer_);
  return detail::apply(op, inputs, attributes);
}

Tensor Interceptor::apply_to_stand_ins(const Op& op, Inputs inputs, Attributes attributes) {
  pool::Vector<Input> swapped;
  for (const Input input : inputs) swapped.emplace_back(stand_in(*input.node));
  return Interceptor::apply(op, Inputs(swapped), attributes);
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
  throw RefusedRead(with_call_site(fmt::format(
      "cannot read the value of {}, which {}. Choose between tensors with where(), or return the "
      "tensor and read it outside",
      describe(node), why)));
}

std::uint64_t new_mark() {
  static constinit Counter marks(0);
  return marks.add(1);
}

Tensor Op::rerun(Inputs inputs, Attributes attributes) const {
  return apply(*this, inputs, attributes);
}

}  // namespace gradus::detail
