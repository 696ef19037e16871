// Ops that move elements without changing them. An axis may be negative, counting from the end.
#pragma once

#include <gradus/tensor.hpp>
#include <vector>

namespace gradus {

/// The same elements, in row-major order, in another shape. One size may be -1 and is worked out.
/// It copies only where no strides can describe the result.
Tensor reshape(const Tensor& t, const Shape& shape, Location where = Location::current());

/// Swaps the last two axes, or axes `a` and `b`, without a copy.
Tensor transpose(const Tensor& t, Location where = Location::current());
Tensor transpose(const Tensor& t, Integer a, Integer b, Location where = Location::current());

/// Entries `start` up to but not including `stop` along `axis`, without a copy. As in Python, a
/// negative bound counts from the end, and a bound beyond an end stops there.
Tensor slice(const Tensor& t, Integer axis, Integer start, Integer stop,
             Location where = Location::current());

/// The entries along `axis` at the i64 positions `indices`, a vector that may hold repeats.
Tensor index_select(const Tensor& t, Integer axis, const Tensor& indices,
                    Location where = Location::current());

/// Joins tensors along an axis that they have; their other sizes must agree.
Tensor cat(const std::vector<Tensor>& tensors, Integer axis = 0,
           Location where = Location::current());

/// Joins tensors of one shape along a new axis.
Tensor stack(const std::vector<Tensor>& tensors, Integer axis = 0,
             Location where = Location::current());

}  // namespace gradus
