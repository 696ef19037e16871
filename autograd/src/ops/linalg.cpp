// Linear algebra, in the general family: a kernel each, and a backward rule in Tensor ops.
#include <gradus/create.hpp>
#include <gradus/indexing.hpp>
#include <gradus/linalg.hpp>
#include <gradus/matmul.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>

#include "graph/apply.hpp"
#include "kernels/linalg/factorise.hpp"
#include "ops/broadcast.hpp"

namespace gradus {

using namespace detail;
using kernels::Routine;

namespace {

// The inputs have the same dtype and the same batch axes.
class MatrixOp final : public Op {
 public:
  using Rule = void (*)(const Step& step, Sink& sink);

  constexpr MatrixOp(const char* op_name, Routine routine, Rule rule)
      : Op(op_name, {.reads = {reads_everything, reads_everything}, .checks_values = true}),
        routine_(routine),
        rule_(rule) {}

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    Shape shape(in[0].dims().first(in[0].rank - 2));
    const Index n = in[0].sizes[in[0].rank - 1];
    if (routine_ == Routine::determinant || routine_ == Routine::positive_log_det) {
      shape.push_back(routine_ == Routine::determinant ? 3 : 1);
    } else {
      shape.push_back(routine_ == Routine::eigensystem ? n + 1 : n);
      shape.push_back(in.inputs.back()->dims().back());
    }
    return {in[0].dtype, shape};
  }

  void compute(const Arguments& in, const View& out) const override {
    kernels::factorise(routine_, in[0], in.inputs.size() > 1 ? &in[1] : nullptr, out);
  }

  void backward(const Step& step, Sink& sink) const override { rule_(step, sink); }

 private:
  Routine routine_;
  Rule rule_;
};

Tensor times_transposed(const Tensor& a, const Tensor& b) { return matmul(a, transpose(b)); }
Tensor symmetric_part(const Tensor& a) { return (a + transpose(a)) / 2; }
Tensor identity_like(const Tensor& a) { return eye(a.shape()[-1], a.dtype()); }
Tensor per_matrix(const Tensor& numbers) { return unsqueeze(unsqueeze(numbers, -1), -1); }
Tensor inverse_transposed(const Tensor& a) { return transpose(linalg::inv(a)); }

// x = a⁻¹ b gives b the gradient a⁻ᵀ g, and a minus that times xᵀ.
void solve_rule(const Step& step, Sink& sink) {
  const Tensor by_b = linalg::solve(transpose(step.input(0)), step.upstream);
  if (sink.wants(0)) sink.add(0, -times_transposed(by_b, step.output()));
  if (sink.wants(1)) sink.add(1, by_b);
}

template <bool upper>
void triangular_rule(const Step& step, Sink& sink) {
  const Tensor by_b =
      linalg::solve_triangular(transpose(step.input(0)), step.upstream, {.upper = !upper});
  if (sink.wants(0))
    sink.add(0, (upper ? triu : tril)(-times_transposed(by_b, step.output()), 0, {}));
  if (sink.wants(1)) sink.add(1, by_b);
}

// The derivative of the pseudo-inverse at constant rank (Golub and Pereyra, 1973). Beside the term
// that solve has, one comes from the residual and one from the null space.
void least_squares_rule(const Step& step, Sink& sink) {
  const Tensor a = step.input(0);
  const Tensor x = step.output();
  const Tensor by_b = linalg::lstsq(transpose(a), step.upstream);
  if (sink.wants(1)) sink.add(1, by_b);
  if (!sink.wants(0)) return;
  const Tensor residual = step.input(1) - matmul(a, x);
  const Tensor unreached = step.upstream - matmul(transpose(a), by_b);
  sink.add(0, times_transposed(residual, linalg::lstsq(a, by_b)) - times_transposed(by_b, x) +
                  times_transposed(linalg::lstsq(transpose(a), x), unreached));
}

// The cofactors are c = det(a) a⁻ᵀ.
void cofactors_rule(const Step& step, Sink& sink) {
  const Tensor inverse = inverse_transposed(step.input(0));
  const Tensor c = step.output();
  sink.add(0, sum(step.upstream * c, {-2, -1}, true) * inverse -
                  matmul(times_transposed(inverse, step.upstream), c));
}

constexpr MatrixOp cofactors_op("cofactors", Routine::cofactors, cofactors_rule);

void det_rule(const Step& step, Sink& sink) {
  const Tensor by_det = per_matrix(select(step.upstream, -1, 0));
  sink.add(0, extend::chain_product(by_det, apply(cofactors_op, {step.input_node(0)})));
}

void log_det_rule(const Step& step, Sink& sink) {
  sink.add(0, per_matrix(select(step.upstream, -1, -1)) * inverse_transposed(step.input(0)));
}

// l⁻ᵀ p l⁻¹, where p is the symmetric part of the lower triangle of lᵀ g with its diagonal halved.
void cholesky_rule(const Step& step, Sink& sink) {
  const Tensor l = step.output();
  const Tensor p =
      symmetric_part(tril(matmul(transpose(l), step.upstream)) * (1 - identity_like(l) / 2));
  const Tensor left = linalg::solve_triangular(transpose(l), p, {.upper = true});
  sink.add(0, linalg::solve_triangular(l, left, {.left = false}));
}

linalg::Eigensystem unpacked(const Tensor& packed) {
  return {select(packed, -2, -1), slice(packed, -2, 0, -1)};
}

// v m vᵀ, where m has the eigenvalues' gradient on its diagonal, and elsewhere the antisymmetric
// part of vᵀ g over the gaps between eigenvalues. Where that part is zero, no gap matters.
void eigensystem_rule(const Step& step, Sink& sink) {
  const auto [values, vectors] = unpacked(step.output());
  const auto [by_values, by_vectors] = unpacked(step.upstream);
  const Tensor identity = identity_like(vectors);
  const Tensor turn = matmul(transpose(vectors), by_vectors);
  const Tensor gaps = unsqueeze(values, -2) - unsqueeze(values, -1) + identity;
  const Tensor m = identity * unsqueeze(by_values, -1) +
                   extend::chain_product(turn - transpose(turn), 0.5 / gaps);
  sink.add(0, times_transposed(matmul(vectors, m), vectors));
}

constexpr MatrixOp solve_op("solve", Routine::solve, solve_rule);
constexpr MatrixOp lower_op("solve_triangular", Routine::solve_lower, triangular_rule<false>);
constexpr MatrixOp upper_op("solve_triangular", Routine::solve_upper, triangular_rule<true>);
constexpr MatrixOp least_squares_op("lstsq", Routine::least_squares, least_squares_rule);
constexpr MatrixOp det_op("det", Routine::determinant, det_rule);
constexpr MatrixOp slogdet_op("slogdet", Routine::determinant, log_det_rule);
constexpr MatrixOp log_det_op("logdet", Routine::positive_log_det, log_det_rule);
constexpr MatrixOp cholesky_op("cholesky", Routine::cholesky, cholesky_rule);
constexpr MatrixOp eigensystem_op("eigh", Routine::eigensystem, eigensystem_rule);

Tensor matrices(const Tensor& a) {
  require_floating(a.dtype(), "the matrix");
  if (a.rank() < 2) fail("needs a matrix, but the shape is {}", a.shape());
  return a;
}

Tensor square_matrices(const Tensor& a) {
  const Shape shape = matrices(a).shape();
  if (shape[-1] != shape[-2]) fail("needs a square matrix, but the shape is {}", shape);
  return a;
}

Tensor solve_by(const MatrixOp& op, const Tensor& a, const Tensor& b) {
  const Sizes left = view_of(a).dims();
  const Sizes right = view_of(b).dims();
  const bool is_vectors =
      right.size() == 1 || std::ranges::equal(right, left.first(left.size() - 1));
  const Tensor columns = is_vectors ? unsqueeze(b, -1) : b;
  if (columns.rank() < 2 || columns.shape()[-2] != a.shape()[-2]) {
    fail("the matrix {} and the right-hand side {} differ in their rows", a.shape(), b.shape());
  }
  const Shape batch = broadcast_shapes(left.first(left.size() - 2),
                                       view_of(columns).dims().first(columns.rank() - 2));
  const auto full = [&](const Tensor& t) {
    Shape shape = batch;
    shape.push_back(t.shape()[-2]);
    shape.push_back(t.shape()[-1]);
    return expand_to(cast(t, std::max(a.dtype(), b.dtype())), shape);
  };
  const Tensor x = apply(op, {full(a), full(columns)});
  return is_vectors ? squeeze(x, -1) : x;
}

}  // namespace

Tensor linalg::solve(const Tensor& a, const Tensor& b, Location where) {
  const Call call("solve", where);
  return solve_by(solve_op, square_matrices(a), b);
}

Tensor linalg::solve_triangular(const Tensor& a, const Tensor& b, TriangularOptions options,
                                Location where) {
  const Call call("solve_triangular", where);
  Tensor triangle = square_matrices(a);
  if (options.unitriangular) triangle = masked_fill(a, identity_like(a) != 0, 1);
  if (options.left) return solve_by(options.upper ? upper_op : lower_op, triangle, b);
  // x a = b is aᵀ xᵀ = bᵀ.
  const auto turned = [&](const Tensor& t) { return b.rank() < 2 ? t : transpose(t); };
  const Tensor columns = b.rank() < 2 ? b : turned(b.rank() < a.rank() ? unsqueeze(b, 0) : b);
  return turned(solve_by(options.upper ? lower_op : upper_op, transpose(triangle), columns));
}

Tensor linalg::lstsq(const Tensor& a, const Tensor& b, Location where) {
  const Call call("lstsq", where);
  return solve_by(least_squares_op, matrices(a), b);
}

Tensor linalg::inv(const Tensor& a, Location where) {
  const Call call("inv", where);
  return solve(a, expand(identity_like(square_matrices(a)), a.shape()));
}

Tensor linalg::det(const Tensor& a, Location where) {
  const Call call("det", where);
  return select(apply(det_op, {square_matrices(a)}), -1, 0);
}

Tensor linalg::logdet(const Tensor& a, Location where) {
  const Call call("logdet", where);
  return select(apply(log_det_op, {square_matrices(a)}), -1, 0);
}

linalg::SignedLog linalg::slogdet(const Tensor& a, Location where) {
  const Call call("slogdet", where);
  const Tensor parts = apply(slogdet_op, {square_matrices(a)});
  return {select(detach(parts), -1, 1), select(parts, -1, 2)};
}

Tensor linalg::cholesky(const Tensor& a, Location where) {
  const Call call("cholesky", where);
  return apply(cholesky_op, {square_matrices(a)});
}

linalg::Eigensystem linalg::eigh(const Tensor& a, Location where) {
  const Call call("eigh", where);
  return unpacked(apply(eigensystem_op, {square_matrices(a)}));
}

}  // namespace gradus
