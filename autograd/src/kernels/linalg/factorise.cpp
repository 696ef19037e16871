// The factorisations, on Eigen. They all run in f64, whatever the tensors' dtype.
#include "kernels/linalg/factorise.hpp"

#include "base/error.hpp"

#ifdef GRADUS_WITH_EIGEN

#include <Eigen/Dense>

#include "base/parallel.hpp"
#include "kernels/copy.hpp"

namespace gradus::detail::kernels {
namespace {

using Matrix = Eigen::MatrixXd;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

struct Problem {
  Matrix a, b;
  double rounding;  // of the input's own dtype, or of n steps in f64
  const char* fault = nullptr;

  Matrix refuse(const char* why) {
    fault = why;
    return {};
  }

  // A pivot is lost if the terms that cancelled to give it could have left it by their rounding.
  // Unlike a condition number, this does not mind rows or columns of very different sizes.
  [[nodiscard]] bool has_lost_pivot(const Matrix& lu) const {
    for (Eigen::Index k = 0; k < lu.rows(); ++k) {
      const double terms = lu.row(k).head(k).cwiseAbs().dot(lu.col(k).head(k).cwiseAbs());
      if (std::abs(lu(k, k)) <= rounding * terms) return true;
    }
    return false;
  }

  Matrix solve() {
    const Eigen::PartialPivLU<Matrix> lu(a);
    return has_lost_pivot(lu.matrixLU()) ? refuse("is singular") : Matrix(lu.solve(b));
  }

  Matrix solve_triangular(bool upper) {
    if ((a.diagonal().array() == 0).any()) return refuse("is singular: its diagonal has a zero");
    upper ? a.triangularView<Eigen::Upper>().solveInPlace(b)
          : a.triangularView<Eigen::Lower>().solveInPlace(b);
    return b;
  }

  [[nodiscard]] Matrix least_squares() const {
    if (a.size() == 0) return Matrix::Zero(a.cols(), b.cols());
    if (!a.allFinite()) return Matrix::Constant(a.cols(), b.cols(), std::nan(""));
    Eigen::CompleteOrthogonalDecomposition<Matrix> parts(a.rows(), a.cols());
    parts.setThreshold(rounding);
    return parts.compute(a).solve(b);
  }

  [[nodiscard]] Matrix determinant() const {
    if (a.size() == 0) return Eigen::Vector3d(1, 1, 0);
    const Eigen::PartialPivLU<Matrix> lu(a);
    const Eigen::ArrayXd pivots = lu.matrixLU().diagonal();
    const auto swaps = static_cast<double>(lu.permutationP().determinant());
    const double value = swaps * pivots.prod() + 0.0;
    if (has_lost_pivot(lu.matrixLU())) return Eigen::Vector3d(value, 0, -HUGE_VAL);
    return Eigen::Vector3d(value, swaps * pivots.sign().prod(), pivots.abs().log().sum());
  }

  Matrix positive_log_det() {
    const Matrix parts = determinant();
    if (parts(1) == 0) return refuse("is singular");
    if (parts(1) < 0) return refuse("has a negative determinant; slogdet gives its sign and size");
    return parts.bottomRows(1);
  }

  // From P A Q = L U, with no division by the last pivot, which is 0 if A is singular.
  [[nodiscard]] Matrix cofactors() const {
    const Eigen::Index last = a.rows() - 1;
    const Eigen::FullPivLU<Matrix> lu(a);
    if (lu.nonzeroPivots() < last) return Matrix::Zero(last + 1, last + 1);
    Matrix upper = lu.matrixLU();
    const double last_pivot = std::exchange(upper(last, last), 1);
    Matrix adjugate = Matrix::Identity(last + 1, last + 1);
    lu.matrixLU().triangularView<Eigen::UnitLower>().solveInPlace(adjugate);
    adjugate.topRows(last) *= last_pivot;
    upper.triangularView<Eigen::Upper>().solveInPlace(adjugate);
    const auto swaps = lu.permutationP().determinant() * lu.permutationQ().determinant();
    adjugate *= static_cast<double>(swaps) * upper.diagonal().prod();
    return Matrix(lu.permutationQ() * adjugate * lu.permutationP()).transpose();
  }

  Matrix cholesky() {
    const Eigen::LLT<Matrix> factors(a);
    Matrix lower = factors.matrixL();
    if (factors.info() != Eigen::Success || lower.hasNaN())
      return refuse("is not positive definite");
    return lower;
  }

  Matrix eigensystem() {
    a.triangularView<Eigen::StrictlyUpper>().setZero();
    if (!a.allFinite()) return Matrix::Constant(a.rows() + 1, a.cols(), std::nan(""));
    const Eigen::SelfAdjointEigenSolver<Matrix> solver(a);
    if (solver.info() != Eigen::Success) return refuse("has eigenvalues that did not converge");
    Matrix result(a.rows() + 1, a.cols());
    result << solver.eigenvectors(), solver.eigenvalues().transpose();
    for (Eigen::Index column = 0; column < a.cols(); ++column) {
      auto vector = result.col(column).head(a.rows());
      Eigen::Index largest = 0;
      vector.cwiseAbs().maxCoeff(&largest);
      if (vector(largest) < 0) vector = -vector;
    }
    return result;
  }

  Matrix run(Routine routine) {
    switch (routine) {
      case Routine::solve:
        return solve();
      case Routine::solve_lower:
        return solve_triangular(false);
      case Routine::solve_upper:
        return solve_triangular(true);
      case Routine::least_squares:
        return least_squares();
      case Routine::determinant:
        return determinant();
      case Routine::positive_log_det:
        return positive_log_det();
      case Routine::cofactors:
        return cofactors();
      case Routine::cholesky:
        return cholesky();
      case Routine::eigensystem:
        return eigensystem();
    }
    return {};
  }
};

Matrix matrix_at(const View& view, Index position) {
  RowMajor matrix(view.sizes[view.rank - 2], view.sizes[view.rank - 1]);
  if (matrix.size() == 0) return matrix;
  Sequence(view, view.dims())
      .read(position * matrix.size(), matrix.size(), reinterpret_cast<std::byte*>(matrix.data()),
            f64);
  return matrix;
}

}  // namespace

void factorise(Routine routine, const View& a, const View* b, const View& out) {
  if (out.count == 0) return;
  const Index count = checked_count(a.dims().first(a.rank - 2));
  const Index side = std::max(a.sizes[a.rank - 2], a.sizes[a.rank - 1]);
  const double rounding =
      std::max(4 * static_cast<double>(side) * 0x1p-52, a.dtype == f32 ? 0x1p-23 : 0);
  const Sequence results(out, out.dims());

  std::vector<const char*> faults(count);
  parallel_for(count, 1, count * 2000 + a.count * side, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      Problem problem{matrix_at(a, i), b != nullptr ? matrix_at(*b, i) : Matrix(), rounding};
      const RowMajor result = problem.run(routine);
      faults[i] = problem.fault;
      if (problem.fault != nullptr) return;
      results.write(i * result.size(), result.size(),
                    reinterpret_cast<const std::byte*>(result.data()), f64);
    }
  });
  for (Index i = 0; i < count; ++i) {
    if (faults[i] == nullptr) continue;
    fail("{} of shape {} {}", a.rank > 2 ? fmt::format("matrix {} in the batch", i) : "the matrix",
         a.shape(), faults[i]);
  }
}

}  // namespace gradus::detail::kernels

#else

void gradus::detail::kernels::factorise(Routine /*routine*/, const View& /*a*/, const View* /*b*/,
                                        const View& /*out*/) {
  fail("this build of Gradus has no linalg. Install Eigen (libeigen3-dev) and build it again");
}

#endif
