// The references of einsum and linalg: schoolbook methods, which suit small regular matrices only.
#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "op_table/elements.hpp"

namespace gradus::test::naive {
namespace {

using Matrix = std::vector<std::vector<Real>>;

// The square matrix of `x` in which `index` lies. Its last two entries are ignored.
Matrix matrix_around(const Array& x, Integers index) {
  const std::int64_t n = x.shape.back();
  Matrix matrix(n, std::vector<Real>(n));
  for (std::int64_t i = 0; i < n * n; ++i) {
    index.end()[-2] = i / n;
    index.back() = i % n;
    matrix[i / n][i % n] = at(x, index);
  }
  return matrix;
}

Real determinant(const Matrix& a);

Real cofactor(Matrix a, std::int64_t row, std::int64_t column) {
  a.erase(a.begin() + row);
  for (std::vector<Real>& each : a) each.erase(each.begin() + column);
  return (row + column) % 2 == 0 ? determinant(a) : -determinant(a);
}

Real determinant(const Matrix& a) {
  Real total = a.empty() ? 1 : 0;
  for (std::int64_t j = 0; j < std::ssize(a); ++j) total += a[0][j] * cofactor(a, 0, j);
  return total;
}

Real cholesky_element(const Matrix& a, std::int64_t row, std::int64_t column) {
  if (column > row) return 0;
  Real rest = a[row][column];
  for (std::int64_t k = 0; k < column; ++k) {
    rest -= cholesky_element(a, row, k) * cholesky_element(a, column, k);
  }
  return row == column ? std::sqrt(rest) : rest / cholesky_element(a, column, column);
}

// Jacobi's method: each rotation zeroes one pair of elements. The result has a row for each
// eigenvalue, in ascending order: the eigenvalue and then its vector.
Matrix eigenpairs(Matrix a) {
  const std::size_t n = a.size();
  Matrix pairs(n, std::vector<Real>(n));
  for (std::size_t i = 0; i < n; ++i) pairs[i][i] = 1;
  const auto rotate = [&](std::size_t p, std::size_t q) {
    const Real angle = std::atan(2 * a[p][q] / (a[p][p] - a[q][q])) / 2;
    const auto turn = [c = std::cos(angle), s = std::sin(angle)](Real& u, Real& v) {
      std::tie(u, v) = std::pair(c * u + s * v, c * v - s * u);
    };
    for (std::size_t k = 0; k < n; ++k) turn(a[p][k], a[q][k]);
    for (std::size_t k = 0; k < n; ++k) turn(a[k][p], a[k][q]);
    for (std::size_t k = 0; k < n; ++k) turn(pairs[p][k], pairs[q][k]);
  };
  for (int sweep = 0; sweep < 6; ++sweep) {
    for (std::size_t q = 1; q < n; ++q) {
      for (std::size_t p = 0; p < q; ++p) rotate(p, q);
    }
  }
  for (std::size_t i = 0; i < n; ++i) {
    const Real largest = std::ranges::max(pairs[i], {}, [](Real v) { return std::abs(v); });
    for (Real& v : pairs[i]) v = largest < 0 ? -v : v;
    pairs[i].insert(pairs[i].begin(), a[i][i]);
  }
  std::ranges::sort(pairs);
  return pairs;
}

}  // namespace

Array det(const Arrays& x, const Integers& /*none*/) {
  return tabulate({x[0].shape.begin(), x[0].shape.end() - 2}, [&](Integers index) {
    index.resize(x[0].shape.size());
    return determinant(matrix_around(x[0], index));
  });
}

Array inv(const Arrays& x, const Integers& /*none*/) {
  return tabulate(x[0].shape, [&](const Integers& index) {
    const Matrix a = matrix_around(x[0], index);
    return cofactor(a, index.back(), index.end()[-2]) / determinant(a);
  });
}

Array solve(const Arrays& x, const Integers& none) { return matmul({inv(x, none), x[1]}, none); }

// The normal equations of a tall matrix, or those of the shortest solution for a wide one.
Array lstsq(const Arrays& x, const Integers& none) {
  const auto times = [&](const Array& a, const Array& b) { return matmul({a, b}, none); };
  const Array turned = transpose(x, none);
  if (turned.shape.back() < x[0].shape.back()) {
    return times(times(turned, inv({times(x[0], turned)}, none)), x[1]);
  }
  return times(solve({times(turned, x[0]), turned}, none), x[1]);
}

Array cholesky(const Arrays& x, const Integers& /*none*/) {
  return tabulate(x[0].shape, [&](const Integers& index) {
    return cholesky_element(matrix_around(x[0], index), index.end()[-2], index.back());
  });
}

Array eigh(const Arrays& x, const Integers& /*none*/) {
  const std::int64_t n = x[0].shape.back();
  return tabulate(with(x[0].shape, axis_of(x[0], -2), n + 1), [&](const Integers& index) {
    return eigenpairs(matrix_around(x[0], index))[index.back()][(index.end()[-2] + 1) % (n + 1)];
  });
}

// Forms every product, with the result's letters as the first axes, and sums over the others.
Array einsum(const Arrays& x, const std::string& equation) {
  const std::size_t arrow = equation.find("->");
  const std::string output = equation.substr(arrow + 2);
  std::string letters = output;
  std::vector<std::string> terms(1);
  std::map<char, Integers> sizes;
  for (const char letter : equation.substr(0, arrow)) {
    if (letter == ',') {
      terms.emplace_back();
      continue;
    }
    sizes[letter] = broadcast(sizes[letter], {x[terms.size() - 1].shape[terms.back().size()]});
    terms.back() += letter;
    if (letters.find(letter) == std::string::npos) letters += letter;
  }
  Integers shape;
  for (const char letter : letters) shape.push_back(sizes[letter][0]);
  Array result = tabulate(shape, [&](const Integers& index) {
    Real product = 1;
    for (std::size_t i = 0; i < x.size(); ++i) {
      Integers own;
      for (const char letter : terms[i]) own.push_back(index[letters.find(letter)]);
      product *= at(x[i], own);
    }
    return product;
  });
  while (result.shape.size() > output.size()) result = reduce(sum, result, -1, false);
  return result;
}

}  // namespace gradus::test::naive
