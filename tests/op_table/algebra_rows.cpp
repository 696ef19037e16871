// The table's rows for dot, outer, einsum and linalg.
#include <cmath>

#include "op_table/rows.hpp"
#include "support/device.hpp"
#include "support/outcome.hpp"

namespace gradus::test {
namespace {

OpRow einsum_row() {
  struct Equation {
    std::string written;
    std::string spelled_out;
    std::vector<Input> inputs;
  };
  const std::vector<Equation> equations{
      {"bij,bjk->bik", "bij,bjk->bik", {{2, 3, 4}, {2, 4, 5}}},
      {"kj, ij", "kj,ij->ik", {{3, 4}, {2, 4}}},
      {"ii", "ii->", {{3, 3}}},
      {"iji->ji", "iji->ji", {{3, 2, 3}}},
      {"i,j,->ji", "i,j,->ji", {{3}, {2}, scalar}},
      {"ij,jk,kl,m->li", "ij,jk,kl,m->li", {{2, 5}, {5, 3}, {3, 2}, {2}}},
      {"...ij,...j", "abij,bj->abi", {{2, 1, 3, 4}, {2, 4}}},
      {"i...,i,i->...", "ia,i,i->a", {{3, 2}, {1}, {3}}},
      {"ij,jk->ik", "ij,jk->ik", {{2, 0}, {0, 3}}}};
  OpRow row{"einsum", {}};
  for (const Equation& each : equations) {
    row.examples.push_back({each.written,
                            each.inputs,
                            {i64},
                            [=](const Tensors& x) { return einsum(each.written, x); },
                            [=](const Arrays& x) { return naive::einsum(x, each.spelled_out); }});
  }
  return row;
}

Input regular(const Integers& shape) { return {shape, {-1, 1, Spread::dominant}}; }

// cholesky and eigh have symmetric gradients, which only a symmetric change can check.
Tensor symmetrised(const Tensor& a) { return a + transpose(a); }
Arrays symmetrised(const Arrays& x) {
  return {naive::pointwise(naive::sum, {x[0], naive::transpose(x, {})})};
}

Array log_abs_det(const Arrays& x, const Integers& none) {
  return naive::pointwise([](Reals det) { return std::log(std::abs(det[0])); },
                          {naive::det(x, none)});
}

// The integers are the three options.
Array triangular_solution(const Arrays& x, const Integers& n) {
  Array a = n[0] != 0 ? naive::triu(x, {n[2]}) : naive::tril(x, {-n[2]});
  const Array ones{{a.shape.back()}, std::vector(a.shape.back(), static_cast<double>(n[2]))};
  a = naive::inv({naive::pointwise(naive::sum, {a, naive::diag({ones}, {0})})}, {});
  return naive::matmul(n[1] != 0 ? Arrays{a, x[1]} : Arrays{x[1], a}, {});
}

Rows linalg_ops() {
  const std::vector<Arguments> squares{{{regular({1, 1})}},
                                       {{regular({4, 4})}},
                                       {{regular({2, 3, 3})}},
                                       {{regular({0, 0})}},
                                       {{regular({0, 2, 2})}}};
  const auto triangular = [](auto& x, auto& n) {
    return linalg::solve_triangular(x[0], x[1], {n[0] != 0, n[1] != 0, n[2] != 0});
  };
  const auto eigensystem = [](auto& x, auto&) {
    const auto [values, vectors] = linalg::eigh(symmetrised(x[0]));
    return cat({vectors, unsqueeze(values, -2)}, -2);
  };
  // Reversed rows need pivoting, and may give a negative determinant.
  const auto of_reversed = [&](const char* name, Tensor (*call)(const Tensor&),
                               Array (*reference)(const Arrays&, const Integers&)) {
    return listed(
        name, [=](auto& x, auto&) { return call(flip(x[0], -2)); },
        [=](auto& x, auto& n) { return reference({naive::flip(x, {-2})}, n); }, floats, squares);
  };
  return {
      listed("solve", [](auto& x, auto&) { return linalg::solve(x[0], x[1]); }, naive::solve,
             floats,
             {{{regular({4, 4}), {4}}},
              {{regular({3, 3}), {3, 3}}},
              {{regular({2, 3, 3}), {3}}},
              {{regular({2, 1, 3, 3}), {2, 3, 2}}},
              {{regular({0, 0}), {0, 2}}},
              {{regular({2, 2}), {2, 0}}}}),
      listed("solve_triangular", triangular, triangular_solution, floats,
             {{{regular({4, 4}), {4}}, {0, 1, 0}},
              {{regular({2, 3, 3}), {3, 2}}, {1, 1, 0}},
              {{regular({3, 3}), {2, 3}}, {0, 0, 1}},
              {{regular({3, 3, 3}), {3, 3, 3}}, {1, 0, 0}}}),
      listed(
          "lstsq", [](auto& x, auto&) { return linalg::lstsq(x[0], x[1]); }, naive::lstsq, floats,
          {{{regular({5, 3}), {5}}}, {{regular({2, 4}), {2, 3}}}, {{regular({2, 4, 2}), {4, 3}}}}),
      of_reversed(
          "inv", [](const Tensor& a) { return linalg::inv(a); }, naive::inv),
      of_reversed(
          "det", [](const Tensor& a) { return linalg::det(a); }, naive::det),
      of_reversed(
          "slogdet", [](const Tensor& a) { return linalg::slogdet(a).logabsdet; }, log_abs_det),
      listed(
          "logdet", [](auto& x, auto&) { return linalg::logdet(x[0]); }, log_abs_det, floats,
          squares),
      listed(
          "cholesky", [](auto& x, auto&) { return linalg::cholesky(symmetrised(x[0])); },
          [](auto& x, auto& n) { return naive::cholesky(symmetrised(x), n); }, floats, squares),
      listed(
          "eigh", eigensystem, [](auto& x, auto& n) { return naive::eigh(symmetrised(x), n); },
          floats, squares),
  };
}

}  // namespace

bool has_linalg() {
  return test_device() == cpu && !throws([] { linalg::det(eye(1)); }, {"Install Eigen"});
}

Rows algebra_rows() {
  const Rows contractions{listed("dot", [](auto& x, auto&) { return dot(x[0], x[1]); },
                                 naive::matmul, numbers, {{{{19}, {19}}}, {{{0}, {0}}}}),
                          listed(
                              "outer", [](auto& x, auto&) { return outer(x[0], x[1]); },
                              [](auto& x, auto&) { return naive::einsum(x, "i,j->ij"); }, any_dtype,
                              {{{{3}, {5}}}, {{{0}, {2}}}}),
                          einsum_row()};
  return joined({contractions, has_linalg() ? linalg_ops() : Rows()});
}

}  // namespace gradus::test
