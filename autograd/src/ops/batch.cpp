// The batching rules that many ops share.
#include "ops/batch.hpp"

#include <gradus/rearrange.hpp>
#include <string_view>

#include "graph/apply.hpp"
#include "ops/broadcast.hpp"

namespace gradus::detail {
namespace {

Tensor apply_to(const Op& op, const pool::Vector<Tensor>& operands, Attributes attributes) {
  const pool::Vector<Input> inputs(operands.begin(), operands.end());
  return apply(op, Inputs(inputs), attributes);
}

}  // namespace

Tensor Batch::with_rows(std::size_t i) const {
  const Tensor& tensor = inputs[i].tensor;
  if (inputs[i].has_rows) return tensor;
  Layout layout(view_of(tensor));
  layout.insert_axis(0);
  layout.sizes[0] = rows;
  return expand_to(tensor, layout.dims());
}

Tensor Batch::aligned(std::size_t i, int row_rank) const {
  const Tensor& tensor = inputs[i].tensor;
  if (!inputs[i].has_rows || rank(i) == row_rank) return tensor;
  Layout layout(view_of(tensor));
  while (layout.rank <= row_rank) layout.insert_axis(1);
  return reshape(tensor, Shape(layout.dims()));
}

Tensor batch_pointwise(const Op& op, const Batch& batch) {
  int rank = 0;
  for (std::size_t i = 0; i < batch.inputs.size(); ++i) rank = std::max(rank, batch.rank(i));
  pool::Vector<Tensor> operands;
  for (std::size_t i = 0; i < batch.inputs.size(); ++i) operands.push_back(batch.aligned(i, rank));
  return apply_to(op, operands, {});
}

Tensor apply_batched(const Op& op, const Batch& batch) {
  if (Tensor result = op.batch(batch); result.defined()) return result;
  pool::Vector<Index> attributes(batch.attributes.begin(), batch.attributes.end());
  const std::string_view kinds = op.attribute_kinds;
  for (Index i = 0; i < std::ssize(kinds); ++i) {
    if (kinds[i] == 'a') attributes[i] += 1;
    if (kinds[i] == 'm') attributes[i] *= 2;
    if (kinds[i] == 's') attributes.insert(attributes.begin() + i, batch.rows);
  }
  pool::Vector<Tensor> operands;
  for (std::size_t i = 0; i < batch.inputs.size(); ++i) operands.push_back(batch.with_rows(i));
  return apply_to(op, operands, attributes);
}

}  // namespace gradus::detail
