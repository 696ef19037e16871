// Derivatives as values, to any order.
#pragma once

#include <gradus/tensor.hpp>
#include <vector>

namespace gradus {

/// Options of `grad`.
struct GradOptions {
  bool create_graph = true;  ///< If false, the result is untracked, which is faster.
};

/// The derivative of the one-element `y` by `x`, in the shape of `x`. It touches no `.grad()` and
/// keeps the graph. Unless `NoGrad` is on, the result is tracked and can be differentiated again.
/// A variable that `y` does not use gives zeros; an unused intermediate is an error.
Tensor grad(const Tensor& y, const Tensor& x, GradOptions options = {},
            Location where = Location::current());

/// The derivatives by several tensors, from one sweep.
std::vector<Tensor> grad(const Tensor& y, const std::vector<Tensor>& xs, GradOptions options = {},
                         Location where = Location::current());

}  // namespace gradus
