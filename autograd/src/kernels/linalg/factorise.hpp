// Matrix factorisations, one matrix of a batch after another.
#pragma once

#include <cstdint>

#include "base/view.hpp"

namespace gradus::detail::kernels {

enum class Routine : std::uint8_t {
  solve,
  solve_lower,
  solve_upper,
  least_squares,
  determinant,       // [..., 3]: the determinant, its sign, and the logarithm of its size
  positive_log_det,  // [..., 1]
  cofactors,
  cholesky,
  eigensystem,  // [..., n + 1, n]: the eigenvectors, and then a row of eigenvalues
};

// The inputs have the batch axes of the dense `out`. Fails, naming the matrix, where one is
// singular or not positive definite.
void factorise(Routine routine, const View& a, const View* b, const View& out);

}  // namespace gradus::detail::kernels
