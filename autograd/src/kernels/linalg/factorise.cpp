// The routines of linalg, on triangular factors and on Eigen. They all run in f64, whatever the
// tensors' dtype.
#include "kernels/linalg/factorise.hpp"

#include "base/error.hpp"

#ifdef GRADUS_WITH_EIGEN

#include <Eigen/Dense>
#include <optional>

#include "base/parallel.hpp"
#include "kernels/copy.hpp"
#include "kernels/copy_loops.hpp"
#include "kernels/linalg/table.hpp"
#include "kernels/linalg/triangles.hpp"

namespace gradus::detail::kernels {
namespace {

Table product_of(const auto& a, const auto& b) {
  Table c(a.rows(), b.cols());
  gemm<double>({c.rows(), c.cols(), a.cols(), elements_of(a), elements_of(b), {}, elements_of(c)});
  return c;
}

Table transposed(Table a) {
  Table result(a.cols(), a.rows());
  copy_rectangle({reinterpret_cast<std::byte*>(a.data()), f64, 1, a.cols()},
                 {reinterpret_cast<std::byte*>(result.data()), f64, a.rows(), 1}, a.cols(),
                 a.rows());
  return result;
}

Table solved(Triangle part, const Table& triangle, Table b) {
  solve_in_place(part, elements_of(triangle), b.rows(), elements_of(b), b.cols());
  return b;
}

class Lu {
 public:
  explicit Lu(Table a) : factors_(std::move(a)), swaps_(factors_.rows()) {
    factor_lu(elements_of(factors_), swaps_);
  }

  // A pivot is lost if the terms that cancelled to give it could have left it by their rounding.
  // Unlike a condition number, this does not mind rows or columns of very different sizes.
  [[nodiscard]] bool has_lost_pivot(double rounding) const {
    for (Index k = 0; k < factors_.rows(); ++k) {
      const double terms =
          factors_.row(k).head(k).cwiseAbs().dot(factors_.col(k).head(k).cwiseAbs());
      if (std::abs(factors_(k, k)) <= rounding * terms) return true;
    }
    return false;
  }

  [[nodiscard]] Table solve(Table b) const {
    for (Index i = 0; i < b.rows(); ++i) b.row(i).swap(b.row(swaps_[i]));
    return solved(Triangle::upper, factors_, solved(Triangle::unit_lower, factors_, std::move(b)));
  }
  [[nodiscard]] Table inverse() const {
    return solve(Table::Identity(factors_.rows(), factors_.rows()));
  }

  // Their product is the determinant.
  [[nodiscard]] Eigen::ArrayXd signed_pivots() const {
    Eigen::ArrayXd pivots = factors_.diagonal();
    for (Index i = 0; i < pivots.size(); ++i) pivots(i) *= swaps_[i] == i ? 1 : -1;
    return pivots;
  }

 private:
  Table factors_;
  std::vector<Index> swaps_;
};

struct Problem {
  Table a, b;
  double rounding;  // of the input's own dtype, or of n steps in f64
  const char* fault = nullptr;

  Table refuse(const char* why) {
    fault = why;
    return {};
  }

  Table solve() {
    const Lu lu(std::move(a));
    return lu.has_lost_pivot(rounding) ? refuse("is singular") : lu.solve(std::move(b));
  }

  Table solve_triangular(Triangle part) {
    if ((a.diagonal().array() == 0).any()) return refuse("is singular: its diagonal has a zero");
    return solved(part, a, std::move(b));
  }

  // The normal equations square the condition number. While that stays below 1e8, one step of
  // refinement wins all the lost digits back (Björck, 1987).
  [[nodiscard]] std::optional<Table> by_normal_equations() const {
    const bool is_tall = a.rows() >= a.cols();
    const Table gram = is_tall ? product_of(a.transpose(), a) : product_of(a, a.transpose());
    const Table inverse = Lu(gram).inverse();
    const auto size = [](const Table& t) { return t.cwiseAbs().rowwise().sum().maxCoeff(); };
    if (!inverse.allFinite() || !(size(gram) * size(inverse) < 1e8)) return std::nullopt;
    const auto fit = [&](const Table& y) {
      return is_tall ? product_of(inverse, product_of(a.transpose(), y))
                     : product_of(a.transpose(), product_of(inverse, y));
    };
    Table x = fit(b);
    x += fit(Table(b - product_of(a, x)));
    return x;
  }

  [[nodiscard]] Table least_squares() const {
    if (a.size() == 0) return Table::Zero(a.cols(), b.cols());
    if (!a.allFinite()) return Table::Constant(a.cols(), b.cols(), std::nan(""));
    // Far from 1, those equations could overflow or underflow where the answer does not.
    const auto is_moderate = [](const Table& t) {
      const Eigen::Array<double, 1, Eigen::Dynamic> largest = t.cwiseAbs().colwise().maxCoeff();
      return (largest == 0 || (largest > 1e-50 && largest < 1e50)).all();
    };
    if (auto x = is_moderate(a) && is_moderate(b) ? by_normal_equations() : std::nullopt)
      return *std::move(x);
    Eigen::CompleteOrthogonalDecomposition<Eigen::MatrixXd> parts(a.rows(), a.cols());
    parts.setThreshold(rounding);
    return parts.compute(a).solve(Eigen::MatrixXd(b));
  }

  Table determinant() {
    const Lu lu(std::move(a));
    const Eigen::ArrayXd pivots = lu.signed_pivots();
    const double value = pivots.prod() + 0.0;
    if (lu.has_lost_pivot(rounding)) return Eigen::Vector3d(value, 0, -HUGE_VAL);
    return Eigen::Vector3d(value, pivots.sign().prod(), pivots.abs().log().sum());
  }

  Table positive_log_det() {
    const Table parts = determinant();
    if (parts(1) == 0) return refuse("is singular");
    if (parts(1) < 0) return refuse("has a negative determinant; slogdet gives its sign and size");
    return parts.bottomRows(1);
  }

  [[nodiscard]] Table cofactors() const {
    const Lu lu(a);
    const double value = lu.signed_pivots().prod();
    if (!std::isnormal(value) || lu.has_lost_pivot(rounding)) return any_cofactors();
    Table result = transposed(lu.inverse());
    result *= value;
    if (!result.allFinite()) return any_cofactors();
    return result;
  }

  // From P A Q = L U, with no division by the last pivot, which is 0 if A is singular.
  [[nodiscard]] Table any_cofactors() const {
    const Index last = a.rows() - 1;
    const Eigen::FullPivLU<Eigen::MatrixXd> lu(a);
    if (lu.nonzeroPivots() < last) return Table::Zero(last + 1, last + 1);
    Table upper = lu.matrixLU();
    const double last_pivot = std::exchange(upper(last, last), 1);
    Table lower_part = solved(Triangle::unit_lower, upper, Table::Identity(last + 1, last + 1));
    lower_part.topRows(last) *= last_pivot;
    Table adjugate = solved(Triangle::upper, upper, std::move(lower_part));
    const auto swaps = lu.permutationP().determinant() * lu.permutationQ().determinant();
    adjugate *= static_cast<double>(swaps) * upper.diagonal().prod();
    return transposed(lu.permutationQ() * adjugate * lu.permutationP());
  }

  Table cholesky() {
    Table upper = transposed(std::move(a));
    if (!factor_cholesky(elements_of(upper), upper.rows()))
      return refuse("is not positive definite");
    upper.triangularView<Eigen::StrictlyLower>().setZero();
    return transposed(std::move(upper));
  }

  Table eigensystem() {
    a.triangularView<Eigen::StrictlyUpper>().setZero();
    if (!a.allFinite()) return Table::Constant(a.rows() + 1, a.cols(), std::nan(""));
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(a);
    if (solver.info() != Eigen::Success) return refuse("has eigenvalues that did not converge");
    Table result(a.rows() + 1, a.cols());
    result << solver.eigenvectors(), solver.eigenvalues().transpose();
    for (Eigen::Index column = 0; column < a.cols(); ++column) {
      auto vector = result.col(column).head(a.rows());
      Eigen::Index largest = 0;
      vector.cwiseAbs().maxCoeff(&largest);
      if (vector(largest) < 0) vector = -vector;
    }
    return result;
  }

  Table run(Routine routine) {
    switch (routine) {
      case Routine::solve:
        return solve();
      case Routine::solve_lower:
        return solve_triangular(Triangle::lower);
      case Routine::solve_upper:
        return solve_triangular(Triangle::upper);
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

Table matrix_at(const View& view, Index position) {
  Table matrix(view.sizes[view.rank - 2], view.sizes[view.rank - 1]);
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
      Problem problem{matrix_at(a, i), b != nullptr ? matrix_at(*b, i) : Table(), rounding};
      const Table result = problem.run(routine);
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
