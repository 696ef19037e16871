// The matrix product.
#pragma once

#include <gradus/tensor.hpp>

namespace gradus {

/// [..., m, k] times [..., k, n] gives [..., m, n], and the leading axes broadcast. A vector on the
/// left is a row and on the right a column, and that axis is left out of the result.
Tensor matmul(const Tensor& a, const Tensor& b, Location where = Location::current());

}  // namespace gradus
