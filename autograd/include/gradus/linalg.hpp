// Linear algebra on float matrices, the last two axes. Leading axes are a batch, and broadcast.
// A matrix is singular if rounding alone could account for a pivot.
#pragma once

#include <gradus/tensor.hpp>

namespace gradus::linalg {

/// x with a x = b. `b` is [..., n, k], or vectors in the shape of `a` without its last axis. A
/// singular `a` is an error.
Tensor solve(const Tensor& a, const Tensor& b, Location where = Location::current());

/// Options of `solve_triangular`.
struct TriangularOptions {
  bool upper = false;          ///< Read the upper triangle of `a`, and not the lower.
  bool left = true;            ///< Solve a x = b, and not x a = b.
  bool unitriangular = false;  ///< Take the diagonal to be ones.
};

/// The same, reading only one triangle of `a`.
Tensor solve_triangular(const Tensor& a, const Tensor& b, TriangularOptions options,
                        Location where = Location::current());

/// The x of least length among those that bring a x nearest to b, for any `a` [..., m, n].
Tensor lstsq(const Tensor& a, const Tensor& b, Location where = Location::current());

/// The inverse. A singular `a` is an error.
Tensor inv(const Tensor& a, Location where = Location::current());

/// The determinant. Its gradient exists at singular matrices too.
Tensor det(const Tensor& a, Location where = Location::current());

/// log(det(a)), without overflow. A singular `a` or a negative determinant is an error.
Tensor logdet(const Tensor& a, Location where = Location::current());

/// What `slogdet` returns.
struct SignedLog {
  Tensor sign;
  Tensor logabsdet;
};

/// The sign of the determinant and the logarithm of its size: 0 and -inf if `a` is singular.
SignedLog slogdet(const Tensor& a, Location where = Location::current());

/// The lower triangular l with l l' = a. It reads only the lower triangle of `a`, and its gradient
/// is symmetric. An `a` that is not positive definite is an error.
Tensor cholesky(const Tensor& a, Location where = Location::current());

/// What `eigh` returns.
struct Eigensystem {
  Tensor eigenvalues;   ///< Ascending.
  Tensor eigenvectors;  ///< The columns, each with its largest element positive.
};

/// The eigensystem of a symmetric matrix. It reads only the lower triangle of `a`, and its gradient
/// is symmetric.
Eigensystem eigh(const Tensor& a, Location where = Location::current());

}  // namespace gradus::linalg
