// The batching rules that many ops share.
#include "ops/batch.hpp"

#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>
#include <string_view>

#include "graph/apply.hpp"
#include "ops/broadcast.hpp"

namespace gradus::detail {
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

Tensor batch_row_by_row(const Op& op, const Batch& batch) {
  std::vector<Tensor> results;
  // With no rows, their sum stands in for one, to give the result its shape.
  for (Index row = 0; row < std::max<Index>(batch.rows, 1); ++row) {
    pool::Vector<Tensor> operands;
    for (const auto& [tensor, has_rows] : batch.inputs) {
      operands.push_back(!has_rows ? tensor : batch.rows > 0 ? tensor[row] : sum(tensor, 0));
    }
    results.push_back(apply_to(op, operands, batch.attributes));
  }
  return batch.rows > 0 ? stack(results) : slice(stack(results), 0, 0, 0);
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
