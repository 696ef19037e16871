// Substitution, LU and Cholesky, by recursion on halves (Gustavson, 1997; Toledo, 1997).
#include "kernels/linalg/triangles.hpp"

#include <cmath>

#include "base/parallel.hpp"
#include "base/scoped.hpp"
#include "base/storage.hpp"

namespace gradus::detail::kernels {
namespace {

constexpr Index smallest_block = 4;  // plain loops take what is no wider

// Below this, a factorisation's products are too small to pay for moving its rows between cores.
constexpr Index least_shared = 384;

Matrix<const double> reading(Matrix<double> a) { return {a.data, a.row_stride, a.column_stride}; }

// c [m, n] -= a [m, k] b [k, n]
void subtract_product(Index m, Index n, Index k, Matrix<const double> a, Matrix<double> b,
                      Matrix<double> c) {
  const Storage memory = scratch<double>(m * k);
  const Matrix<double> negated{memory.data<double>(), k, 1};
  for (Index i = 0; i < m; ++i) {
    for (Index p = 0; p < k; ++p) negated.at(i, p) = -a.at(i, p);
  }
  gemm<double>({m, n, k, reading(negated), reading(b), reading(c), c});
}

void substitute(Triangle part, Matrix<const double> t, Index n, Matrix<double> b, Index m) {
  const bool is_upper = part == Triangle::upper;
  if (n > smallest_block) {
    const Index half = round_up(n / 2, smallest_block);
    const Index first = is_upper ? n - half : 0;
    const Index rest = is_upper ? 0 : half;
    substitute(part, t.from(first, first), half, b.from(first, 0), m);
    subtract_product(n - half, m, half, t.from(rest, first), b.from(first, 0), b.from(rest, 0));
    return substitute(part, t.from(rest, rest), n - half, b.from(rest, 0), m);
  }
  for (Index step = 0; step < n; ++step) {
    const Index i = is_upper ? n - 1 - step : step;
    double* __restrict row = &b.at(i, 0);
    for (Index j = is_upper ? i + 1 : 0; j < (is_upper ? n : i); ++j) {
      const double factor = t.at(i, j);
      const double* known = &b.at(j, 0);
      for (Index k = 0; k < m; ++k) row[k] -= factor * known[k];
    }
    if (part == Triangle::unit_lower) continue;
    const double pivot = t.at(i, i);
    for (Index k = 0; k < m; ++k) row[k] /= pivot;
  }
}

// Eliminates below the diagonal in the columns [begin, end). The later ones only have rows swapped.
void eliminate(Matrix<double> a, std::span<Index> swaps, Index begin, Index end) {
  const Index n = std::ssize(swaps);
  if (end - begin > smallest_block) {
    const Index half = round_up((end - begin) / 2, smallest_block);
    const Index middle = begin + half;
    eliminate(a, swaps, begin, middle);
    solve_in_place(Triangle::unit_lower, reading(a.from(begin, begin)), half, a.from(begin, middle),
                   end - middle);
    subtract_product(n - middle, end - middle, half, reading(a.from(middle, begin)),
                     a.from(begin, middle), a.from(middle, middle));
    return eliminate(a, swaps, middle, end);
  }
  for (Index j = begin; j < end; ++j) {
    swaps[j] = j;
    double pivot = a.at(j, j);
    for (Index i = j + 1; i < n; ++i) {
      if (std::abs(a.at(i, j)) > std::abs(pivot)) pivot = a.at(swaps[j] = i, j);
    }
    if (swaps[j] != j) std::swap_ranges(&a.at(j, 0), &a.at(j, n), &a.at(swaps[j], 0));
    for (Index i = j + 1; i < n; ++i) {
      const double factor = pivot == 0 ? a.at(i, j) : a.at(i, j) /= pivot;
      for (Index k = j + 1; k < end; ++k) a.at(i, k) -= factor * a.at(j, k);
    }
  }
}

}  // namespace

void solve_in_place(Triangle part, Matrix<const double> t, Index n, Matrix<double> b, Index m) {
  if (m == 0) return;
  parallel_for(m, 32, n * n * m / multiply_adds_per_unit, [&](Index begin, Index end) {
    substitute(part, t, n, b.from(0, begin), end - begin);
  });
}

void factor_lu(Matrix<double> a, std::span<Index> swaps) {
  const Scoped alone(works_alone, works_alone || std::ssize(swaps) < least_shared);
  eliminate(a, swaps, 0, std::ssize(swaps));
}

bool factor_cholesky(Matrix<double> a, Index n) {
  if (n == 1) return (a.at(0, 0) = std::sqrt(a.at(0, 0))) > 0;
  const Scoped alone(works_alone, works_alone || n < least_shared);
  const Index half = n / 2;
  if (!factor_cholesky(a, half)) return false;
  solve_in_place(Triangle::lower, reading(a).transposed(), half, a.from(0, half), n - half);
  subtract_product(n - half, n - half, half, reading(a.from(0, half)).transposed(), a.from(0, half),
                   a.from(half, half));
  return factor_cholesky(a.from(half, half), n - half);
}

}  // namespace gradus::detail::kernels
