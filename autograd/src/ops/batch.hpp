// An op's inputs under vmap: some have a leading axis of rows that the op's caller does not see.
#pragma once

#include "graph/op.hpp"

namespace gradus::detail {

struct Batch {
  struct Operand {
    Tensor tensor;
    bool has_rows;
  };

  // The rank that the op's caller sees.
  [[nodiscard]] int rank(std::size_t i) const {
    return view_of(inputs[i].tensor).rank - (inputs[i].has_rows ? 1 : 0);
  }

  // Input i with the axis of rows, repeated if it had none.
  [[nodiscard]] Tensor with_rows(std::size_t i) const;

  // Input i, ready to broadcast against others whose own rank is `row_rank`.
  [[nodiscard]] Tensor aligned(std::size_t i, int row_rank) const;

  Index rows;
  std::span<const Operand> inputs;
  Sizes attributes;
};

// The result for all rows, by the op's own rule or else by shifting its attributes.
Tensor apply_batched(const Op& op, const Batch& batch);

// The rule of an op whose inputs broadcast against one another.
Tensor batch_pointwise(const Op& op, const Batch& batch);

// The rule of an op that does so much in one row that a loop over the rows costs little more.
Tensor batch_row_by_row(const Op& op, const Batch& batch);

}  // namespace gradus::detail
