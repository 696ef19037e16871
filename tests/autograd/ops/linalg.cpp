// What linalg does where the op table does not go: singular matrices, and its errors.
#include <cmath>

#include "op_table/table.hpp"
#include "support/check.hpp"

namespace gradus::test {
namespace {

Tensor f64_matrix(const Literal& rows) { return tensor(rows, f64); }
Tensor determinant_of(const Tensor& a) { return linalg::det(a); }

TEST_CASE("a singular matrix is an error that says so") {
  if (!has_linalg()) return;
  const DType dtype = GENERATE(f32, f64);
  // In the second, rounding leaves a last pivot that is small but not zero.
  const Tensor exactly = tensor({{1, 2, 3}, {2, 4, 6}, {0, 1, 1}}, dtype);
  const Tensor nearly = tensor({{0.1, 0.2, 0.3}, {0.4, 0.5, 0.6}, {0.7, 0.8, 0.9}}, dtype);
  for (const Tensor& a : {exactly, nearly, zeros({3, 3}, dtype)}) {
    CHECK_ERROR(linalg::solve(a, ones({3}, dtype)), "solve", "singular");
    CHECK_ERROR(linalg::inv(a), "inv", "singular");
    CHECK_ERROR(linalg::logdet(a), "logdet", "singular");
    CHECK(equal(linalg::slogdet(a).sign, {0}));
    CHECK(equal(linalg::slogdet(a).logabsdet, {-infinity}));
    CHECK_ERROR(linalg::slogdet(variable(a)).logabsdet.backward(), "singular");
  }
  CHECK_ERROR(linalg::inv(stack({eye(3, dtype), exactly})), "matrix 1 in the batch", "singular");
  CHECK_ERROR(linalg::solve_triangular(triu(exactly, 1), ones({3}), {.upper = true}), "singular");
}

TEST_CASE("rows of very different sizes do not make a matrix singular") {
  if (!has_linalg()) return;
  const Tensor a = f64_matrix({{2e-100, 1e-100}, {1e100, 3e100}});
  CHECK(near(linalg::solve(a, f64_matrix({4e-100, 7e100})), {1, 2}));
  CHECK(near(linalg::logdet(1e200 * eye(3, f64)), {600 * std::log(10.0)}));
}

TEST_CASE("a determinant's sign is reported, or refused by logdet") {
  if (!has_linalg()) return;
  const Tensor a = f64_matrix({{0, 2}, {3, 0}});
  CHECK(equal(linalg::slogdet(a).sign, {-1}));
  CHECK_FALSE(linalg::slogdet(variable(a)).sign.requires_grad());
  CHECK_ERROR(linalg::logdet(a), "negative determinant", "slogdet");
}

TEST_CASE("cholesky refuses a matrix that is not positive definite") {
  if (!has_linalg()) return;
  for (const double corner : {1.0, 4.0, not_a_number}) {
    CHECK_ERROR(linalg::cholesky(f64_matrix({{1, 2}, {2, corner}})), "cholesky",
                "not positive definite");
  }
}

TEST_CASE("a factorisation reads only its triangle") {
  if (!has_linalg()) return;
  const Tensor a = f64_matrix({{4, not_a_number}, {2, 4}});
  CHECK(near(linalg::cholesky(a), {2, 0, 1, std::sqrt(3.0)}));
  CHECK(near(linalg::eigh(a).eigenvalues, {2, 6}));
  CHECK(near(linalg::solve_triangular(a, f64_matrix({4, 10}), {}), {1, 2}));
}

TEST_CASE("linalg names a wrong shape or dtype") {
  CHECK_ERROR(linalg::inv(ones({2, 3})), "inv", "square", "[2, 3]");
  CHECK_ERROR(linalg::det(ones({3})), "det", "needs a matrix", "[3]");
  CHECK_ERROR(linalg::eigh(eye(2, i64)), "eigh", "i64");
  CHECK_ERROR(linalg::solve(eye(2), ones({3})), "solve", "[2, 2]", "[3]");
  CHECK_ERROR(linalg::lstsq(ones({2, 4, 3}), ones({3, 4, 1})), "lstsq", "[2]", "[3]");
}

TEST_CASE("det has its derivatives at a singular matrix") {
  if (!has_linalg()) return;
  CHECK(near(grad(determinant_of)(f64_matrix({{1, 2}, {2, 4}})), {4, -2, -2, 1}));
  CHECK(near(grad(determinant_of)(f64_matrix({{1, 2, 3}, {4, 5, 6}, {7, 8, 9}})),
             {-3, 6, -3, 6, -12, 6, -3, 6, -3}));
  CHECK(equal(grad(determinant_of)(ones({3, 3}, f64)), zeros({3, 3}, f64)));
  CHECK(equal(grad(determinant_of)(zeros({1, 1}, f64)), {1}));
  CHECK(near(jvp(determinant_of, f64_matrix({{1, 2}, {2, 4}}), eye(2, f64)).second, {5}));
}

TEST_CASE("a function of equal eigenvalues has its gradient") {
  if (!has_linalg()) return;
  // The sum of the squared eigenvalues is that of the squared elements.
  const auto squares = [](const Tensor& a) { return sum(square(linalg::eigh(a).eigenvalues)); };
  for (const Tensor& a : {eye(3, f64), zeros({3, 3}, f64), eye(3, f64) + 1}) {
    CHECK(near(grad(squares)(a), 2 * a));
    CHECK(near(jvp(squares, a, eye(3, f64)).second, 2 * trace(a)));
  }
}

TEST_CASE("lstsq gives the shortest solution at any rank") {
  if (!has_linalg()) return;
  CHECK(near(linalg::lstsq(ones({3, 2}, f64), f64_matrix({1, 2, 3})), {1, 1}));
  CHECK(equal(linalg::lstsq(zeros({3, 2}, f64), f64_matrix({1, 2, 3})), {0, 0}));
  CHECK(equal(linalg::lstsq(zeros({0, 2}, f64), zeros({0}, f64)), {0, 0}));
}

TEST_CASE("lstsq has its gradient along matrices that lack full rank") {
  if (!has_linalg()) return;
  const Tensor u = f64_matrix({1, 2, 2}), b = f64_matrix({3, 1, 4}), at = f64_matrix({3, 4});
  const auto solved = [&](const Tensor& v) { return linalg::lstsq(outer(u, v), b)[0]; };
  const auto closed_form = [&](const Tensor& v) {
    return v[0] * dot(u, b) / dot(u, u) / dot(v, v);
  };
  CHECK(near(grad(solved)(at), grad(closed_form)(at)));
}

TEST_CASE("a right-hand side with one axis fewer than a batch of matrices is its vectors") {
  if (!has_linalg()) return;
  const Tensor a = stack({eye(2, f64), 2 * eye(2, f64)});
  CHECK(equal(linalg::solve(a, f64_matrix({{1, 2}, {6, 8}})), f64_matrix({{1, 2}, {3, 4}})));
}

// An orthogonal matrix, as the product of two reflections.
Tensor rotation(int side) {
  const auto reflection = [&] {
    const Tensor v = randn({side}, f64);
    return eye(side, f64) - 2 * outer(v, v) / dot(v, v);
  };
  return matmul(reflection(), reflection());
}

TEST_CASE("matrices too large for plain loops give back the factors that they were made of") {
  if (!has_linalg()) return;
  manual_seed(1);
  const int n = GENERATE(5, 37, 150);
  const Tensor pivots = 1 + rand({n}, f64);
  const Tensor lower = tril(randn({n, n}, f64), -1) / n + diag(pivots);
  const Tensor upper = transpose(lower);
  const Tensor a = matmul(rotation(n), upper);
  const Tensor x = randn({n, 70}, f64);
  CHECK(near(linalg::solve_triangular(lower, matmul(lower, x), {}), x));
  CHECK(near(linalg::solve_triangular(upper, matmul(upper, x), {.upper = true}), x));
  CHECK(near(linalg::cholesky(matmul(lower, upper)), lower));
  CHECK(near(linalg::solve(flip(a, 0), flip(matmul(a, x), 0)), x));
  CHECK(near(linalg::det(a) / prod(pivots), {1}));
  CHECK(near(linalg::det(roll(a, 1, 0)) / prod(pivots), {n % 2 == 0 ? -1.0 : 1.0}));
  CHECK(near(matmul(transpose(grad(determinant_of)(a)), a) / prod(pivots), eye(n, f64)));
  CHECK_ERROR(linalg::inv(select_scatter(a, a[0] + a[1], 0, n - 2)), "singular");
  CHECK_ERROR(linalg::cholesky(matmul(lower, upper) - 5 * diag(arange(n) == n - 2)), "definite");
}

TEST_CASE("the cofactors are right where the determinant underflows") {
  if (!has_linalg()) return;
  CHECK(near(1e200 * grad(determinant_of)(1e-200 * eye(2, f64)), eye(2, f64)));
}

TEST_CASE("lstsq loses no more digits than the condition number, at any scale") {
  if (!has_linalg()) return;
  manual_seed(2);
  const double condition = GENERATE(1.0, 1e3, 1e5, 1e9);
  const double scale = GENERATE(1.0, 1e-120);
  const Tensor sizes = pow(condition, -arange(12, f64) / 11);
  const Tensor a = scale * matmul(slice(rotation(40), 1, 0, 12) * sizes, rotation(12));
  const Tensor x = randn({12}, f64);
  CHECK(near(linalg::lstsq(a, matmul(a, x)), x, 1e-14 * condition));
  const Tensor shortest = matmul(a, x) / scale;
  CHECK(near(linalg::lstsq(transpose(a), matmul(shortest, a)), shortest, 1e-14 * condition));
}

TEST_CASE("lstsq keeps a tiny right-hand side beside an ordinary one") {
  if (!has_linalg()) return;
  const Tensor x = linalg::lstsq(1e-40 * eye(2, f64), f64_matrix({{1, 2e-300}, {3, 4e-300}}));
  CHECK(near(x * f64_matrix({1e-40, 1e260}), {1, 2, 3, 4}));
}

}  // namespace
}  // namespace gradus::test
