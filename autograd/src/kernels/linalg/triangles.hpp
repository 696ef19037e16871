// Triangular factors, and solving by them. Each routine halves its matrix, so that nearly all of
// its work is products.
#pragma once

#include <span>

#include "kernels/gemm.hpp"

namespace gradus::detail::kernels {

enum class Triangle : std::uint8_t { lower, upper, unit_lower };  // the last has a diagonal of ones

// Overwrites b [n, m], whose rows are contiguous, with t⁻¹ b. It reads only that part of t [n, n].
void solve_in_place(Triangle part, Matrix<const double> t, Index n, Matrix<double> b, Index m);

// Overwrites the square a, whose rows are contiguous, with L and U such that L U = P a. Step i
// swaps row i with row `swaps[i]`. L is unit_lower.
void factor_lu(Matrix<double> a, std::span<Index> swaps);

// Overwrites the upper triangle of a [n, n] with U such that Uᵀ U = a, and spoils the rest. False
// if a is not positive definite.
bool factor_cholesky(Matrix<double> a, Index n);

}  // namespace gradus::detail::kernels
