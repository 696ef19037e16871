// The rules that all pointwise ops share.
#include "ops/pointwise_family.hpp"

#include "kernels/pointwise.hpp"
#include "ops/batch.hpp"
#include "ops/constant.hpp"

namespace gradus::detail {
namespace {

DType common_dtype(const Arguments& arguments) {
  DType dtype = boolean;
  for (const View* input : arguments.inputs) dtype = std::max(dtype, input->dtype);
  return dtype;
}

Layout broadcast_layout(DType dtype, const Arguments& arguments) {
  const View* largest = arguments.inputs[0];
  bool simple = true;
  for (const View* input : arguments.inputs.subspan(1)) {
    if (largest->rank == 0) largest = input;
    simple = simple && (input->rank == 0 || same_shape(*input, *largest));
  }
  if (simple) return {dtype, largest->dims()};
  Shape shape;
  for (const View* input : arguments.inputs) shape = broadcast_shapes(shape, input->dims());
  return {dtype, shape};
}

}  // namespace

Layout ElementwiseOp::infer(const Arguments& arguments) const {
  const DType common = common_dtype(arguments);
  const bool subtracts =
      this == &pointwise_op<formulas::Sub> || this == &pointwise_op<formulas::Neg>;
  if (subtracts && common == boolean) fail("booleans have no negative; convert them with to(i64)");
  return broadcast_layout(domain == Domain::comparison ? boolean
                          : domain == Domain::reals    ? floating(common)
                                                       : common,
                          arguments);
}

void ElementwiseOp::compute(const Arguments& arguments, const View& out) const {
  const DType dtype = std::max({common_dtype(arguments), out.dtype, i64});
  kernels::map(function, dtype, arguments.inputs, out, false, cost);
}

bool ElementwiseOp::accumulate(const Arguments& arguments, const View& out) const {
  kernels::map(function, out.dtype, arguments.inputs, out, true, cost);
  return true;
}

Tensor ElementwiseOp::batch(const Batch& batch) const { return batch_pointwise(*this, batch); }

template <class Take>
void PointwiseOp::times_partial(const Applied& applied, std::size_t i, const Tensor& factor,
                                Take take) const {
  const PartialTraits& partial = rule.partials[i];
  if (partial.is_one) return take(factor);

  std::array<Input, kernels::max_operands> read{factor};
  std::size_t count = 1;
  PartialOperands operands;
  for (std::size_t j = 0; j <= rule.arity; ++j) {
    if ((partial.reads & (1U << j)) == 0) continue;
    Node& operand = j == rule.arity ? applied.node : applied.input_node(j);
    read[count++] = operand;
    if (modes.tracking) operands[j] = cast(handle_to(operand), applied.node.value.dtype);
  }
  if (modes.tracking) return take(rule.chain_rules[i](factor, operands));
  take(gradients_[i], Inputs(read.data(), count), Attributes());
}

void PointwiseOp::backward(const Step& step, Sink& sink) const {
  for (std::size_t i = 0; i < rule.arity; ++i) {
    if (!sink.wants(i) || !rule.partials[i].exists) continue;
    times_partial(step, i, step.upstream,
                  [&](auto&&... term) { sink.add(i, std::forward<decltype(term)>(term)...); });
  }
}

Tensor PointwiseOp::tangent(const Applied& applied, Tangents tangents) const {
  Tensor total;
  for (std::size_t i = 0; i < rule.arity; ++i) {
    if (!tangents[i].defined() || !rule.partials[i].exists) continue;
    const Tensor factor = cast(tangents[i], applied.node.value.dtype);
    times_partial(applied, i, factor, [&](const auto& first, const auto&... rest) {
      Tensor term;
      if constexpr (sizeof...(rest) == 0) {
        term = first;
      } else {
        term = apply(first, rest...);
      }
      total = total.defined() ? total + term : term;
    });
  }
  return total;
}

Tensor apply_to_numbers(const PointwiseOp& op, std::span<const Operand* const> operands) {
  // Among themselves, numbers that a compiled function was given keep their own precision.
  const bool only_numbers =
      std::ranges::all_of(operands, [](const Operand* each) { return is_number(*each); });
  DType tensors_dtype = boolean;
  bool stays_number = false;
  for (const Operand* operand : operands) {
    if (!is_number(*operand))
      tensors_dtype = std::max(tensors_dtype, view_of(*operand->tensor).dtype);
    stays_number = stays_number || (only_numbers && operand->tensor != nullptr);
  }
  if (stays_number && op.domain != Domain::numbers) tensors_dtype = f64;

  std::array<Tensor, max_arity> constants;
  std::array<Input, max_arity> inputs;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Operand& operand = *operands[i];
    if (operand.tensor == nullptr) {
      const bool is_real = stays_number && operand.number.kind == f64;
      constants[i] =
          constant(operand.number, is_real ? f64 : dtype_beside(operand.number, tensors_dtype));
    } else if (is_number(operand)) {
      const bool is_real = is_floating(operand.tensor->dtype());
      const DType dtype = is_floating(tensors_dtype) ? tensors_dtype
                          : is_real && !stays_number ? default_dtype()
                                                     : operand.tensor->dtype();
      constants[i] = cast(*operand.tensor, dtype);
    }
    inputs[i] = constants[i].defined() ? constants[i] : *operand.tensor;
  }
  Tensor result = apply(op, {inputs.data(), operands.size()});
  node_of(result).is_number = stays_number && op.domain != Domain::comparison;
  return result;
}

}  // namespace gradus::detail
