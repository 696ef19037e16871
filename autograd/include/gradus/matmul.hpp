// Products of vectors, matrices and tensors.
#pragma once

#include <gradus/tensor.hpp>
#include <string_view>
#include <vector>

namespace gradus {

/// [..., m, k] times [..., k, n] gives [..., m, n], and the leading axes broadcast. A vector on the
/// left is a row and on the right a column, and that axis is left out of the result.
Tensor matmul(const Tensor& a, const Tensor& b, Location where = Location::current());

/// The inner product of two vectors of one length, and the [m, n] products of the elements of two.
Tensor dot(const Tensor& a, const Tensor& b, Location where = Location::current());
Tensor outer(const Tensor& a, const Tensor& b, Location where = Location::current());

/// A sum of products in Einstein's notation, as in NumPy: `einsum("bij,bjk->bik", {a, b})`. It runs
/// as matmuls, the smallest result first.
Tensor einsum(std::string_view equation, const std::vector<Tensor>& operands,
              Location where = Location::current());

}  // namespace gradus
