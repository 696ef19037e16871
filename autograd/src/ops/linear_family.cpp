// Forward mode for the linear family.
#include "ops/linear_family.hpp"

#include "ops/broadcast.hpp"
#include "ops/constant.hpp"
#include "ops/transfer.hpp"

namespace gradus::detail {

Tensor linear_tangent(const Applied& applied, Tangents tangents) {
  const View& result = applied.node.value;
  pool::Vector<Tensor> operands(tangents.begin(), tangents.end());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].defined()) continue;
    const bool is_index = (applied.node.op->reads_for(0) & reads_input(i)) != 0;
    operands[i] = is_index ? applied.input(i)
                           : expand_to(moved_to(constant(0, result.dtype), result.device),
                                       applied.input_shape(i));
  }
  return apply_to(*applied.node.op, operands, applied.attributes());
}

}  // namespace gradus::detail
