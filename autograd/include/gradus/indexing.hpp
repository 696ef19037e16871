// Picking and replacing elements by position or by mask. Positions are i64 and never negative.
// Each op returns a new tensor.
#pragma once

#include <gradus/tensor.hpp>

namespace gradus {

/// The entries along `axis` at the positions `indices`, a vector that may hold repeats.
Tensor index_select(const Tensor& t, Integer axis, const Tensor& indices,
                    Location where = Location::current());

/// `t` with entry i of `source` added to entry `indices[i]`, along `axis`.
Tensor index_add(const Tensor& t, Integer axis, const Tensor& indices, const Tensor& source,
                 Location where = Location::current());

/// For axis 1, result[i][j] = t[i][indices[i][j]], in the shape of `indices`.
Tensor gather(const Tensor& t, Integer axis, const Tensor& indices,
              Location where = Location::current());

/// For axis 1, `t` with each source[i][j] added to t[i][indices[i][j]].
Tensor scatter_add(const Tensor& t, Integer axis, const Tensor& indices, const Tensor& source,
                   Location where = Location::current());

/// `t` with `slice(t, axis, start, stop, step)` replaced by `source`, which broadcasts to it.
Tensor slice_scatter(const Tensor& t, const Operand& source, Integer axis, Integer start,
                     Integer stop, Integer step = 1);

/// `t` with `select(t, axis, index)` replaced by `source`, which broadcasts to it.
Tensor select_scatter(const Tensor& t, const Operand& source, Integer axis, Integer index);

/// `t` with `value` wherever the boolean `mask`, which broadcasts to it, holds.
Tensor masked_fill(const Tensor& t, const Tensor& mask, const Operand& value);

/// For each label, an i64 row of `classes` zeros with a one at the label.
Tensor one_hot(const Tensor& labels, Integer classes, Location where = Location::current());

/// The lower or upper triangle of the last two axes, and zeros elsewhere. `offset` moves the
/// dividing diagonal to the right.
Tensor tril(const Tensor& t, Integer offset = 0, Location where = Location::current());
Tensor triu(const Tensor& t, Integer offset = 0, Location where = Location::current());

/// The diagonal of the axes `a` and `b`, `offset` to the right, as a new last axis in their place.
Tensor diagonal(const Tensor& t, Integer offset = 0, Integer a = 0, Integer b = 1,
                Location where = Location::current());

/// The diagonal of a matrix, or the matrix that has a vector as its diagonal.
Tensor diag(const Tensor& t, Integer offset = 0, Location where = Location::current());

/// The sum of a matrix's diagonal.
Tensor trace(const Tensor& t, Location where = Location::current());

}  // namespace gradus
