// The bilinear family: the matrix product, with or without a bias.
#include "kernels/matmul.hpp"

#include <gradus/matmul.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>

#include "graph/apply.hpp"
#include "ops/batch.hpp"
#include "ops/broadcast.hpp"

namespace gradus {

using namespace detail;

namespace {

Layout oriented(const View& matrices, Index transposed) {
  Layout layout(matrices);
  if (transposed != 0) layout.swap_axes(matrices.rank - 2, matrices.rank - 1);
  return layout;
}

// Inputs: a, b and perhaps a bias. Attributes: whether a is read transposed, and whether b is.
struct Product final : Op {
  constexpr explicit Product(const char* op_name)
      : Op(op_name, {.family = Family::bilinear,
                     .reads = {reads_input(1), reads_input(0), 0},
                     .has_device_kernel = true}) {}

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    const View& a = in[0];
    const View& b = in[1];
    const Index m = a.sizes[a.rank - 2 + in.attributes[0]];
    const Index n = b.sizes[b.rank - 1 - in.attributes[1]];
    if (a.rank == 2 && b.rank == 2) return {a.dtype, std::array{m, n}};
    Shape shape = broadcast_shapes(a.dims().first(a.rank - 2), b.dims().first(b.rank - 2));
    shape.push_back(m);
    shape.push_back(n);
    return {a.dtype, shape};
  }

  void compute(const Arguments& in, const View& out) const override { run(in, out, false); }

  [[nodiscard]] bool accumulate(const Arguments& in, const View& out) const override {
    if (in.inputs.size() > 2) return false;
    run(in, out, true);
    return true;
  }

  void backward(const Step& step, Sink& sink) const override;
  [[nodiscard]] Tensor tangent(const Applied& applied, Tangents tangents) const override;
  [[nodiscard]] Tensor batch(const Batch& batch) const override;

  static void run(const Arguments& in, const View& out, bool accumulate) {
    const Layout a = oriented(in[0], in.attributes[0]);
    const Layout b = oriented(in[1], in.attributes[1]);
    kernels::matmul(a.at(in[0].data), b.at(in[1].data), in.inputs.size() > 2 ? &in[2] : nullptr,
                    out, accumulate);
  }
};

constexpr Product matmul_op("matmul");
constexpr Product linear_op("linear");

// For c = a b, the gradient g of c gives g b' for a and a' g for b. A factor that was read
// transposed gets the transpose of that, which is the same product turned round.
void Product::backward(const Step& step, Sink& sink) const {
  const Input g = step.upstream;
  const Input a = step.input_node(0);
  const Input b = step.input_node(1);
  const Index a_turned = step.attributes()[0];
  const Index b_turned = step.attributes()[1];
  if (sink.wants(0)) {
    a_turned != 0 ? sink.add(0, matmul_op, {b, g}, {b_turned, 1})
                  : sink.add(0, matmul_op, {g, b}, {0, 1 - b_turned});
  }
  if (sink.wants(1)) {
    b_turned != 0 ? sink.add(1, matmul_op, {g, a}, {1, a_turned})
                  : sink.add(1, matmul_op, {a, g}, {1 - a_turned, 0});
  }
  if (step.node.input_count > 2 && sink.wants(2)) sink.add(2, step.upstream);
}

// The product rule.
Tensor Product::tangent(const Applied& applied, Tangents tangents) const {
  Tensor total = tangents.size() > 2 ? tangents[2] : Tensor();
  const auto add = [&](Input a, Input b) {
    const Tensor term = apply(matmul_op, {a, b}, applied.attributes());
    total = total.defined() ? total + term : term;
  };
  if (tangents[0].defined()) add(tangents[0], applied.input_node(1));
  if (tangents[1].defined()) add(applied.input_node(0), tangents[1]);
  return total;
}

// Where one factor is the same matrix for all rows, the batch becomes one large product.
Tensor Product::batch(const Batch& batch) const {
  const int rank = std::max(batch.rank(0), batch.rank(1));
  const auto factor = [&](std::size_t i, bool turn) {
    const Tensor aligned = batch.aligned(i, rank);
    return (batch.attributes[i] != 0) != turn ? transpose(aligned) : aligned;
  };
  const bool shares_left = !batch.inputs[0].has_rows && batch.rank(0) == 2;
  Tensor product = shares_left ? transpose(matmul(factor(1, true), factor(0, true)))
                               : matmul(factor(0, false), factor(1, false));
  return batch.inputs.size() > 2 ? product + batch.aligned(2, rank) : product;
}

// Calls `multiply` once, on all the rows of `x` as one matrix, whatever its leading axes.
template <class Multiply>
Tensor on_all_rows(const Tensor& x, Multiply multiply) {
  const View& view = view_of(x);
  if (view.rank == 2) return multiply(x);
  const Index rows = checked_count(view.dims().first(view.rank - 1));
  const Tensor product = multiply(reshape(x, {rows, view.sizes[view.rank - 1]}));
  Shape shape(view.dims().first(view.rank - 1));
  shape.push_back(view_of(product).sizes[1]);
  return reshape(product, shape);
}

void check_factors(const View& a, const View& b) {
  if (a.rank == 0 || b.rank == 0) {
    fail("cannot multiply the shapes {} and {}; use * for a scalar", a.shape(), b.shape());
  }
  const Index columns = a.sizes[a.rank - 1];
  const Index rows = b.sizes[std::max(b.rank - 2, 0)];
  if (columns != rows) {
    fail("cannot multiply the shapes {} and {}: the first has {} columns, but the second {} rows",
         a.shape(), b.shape(), columns, rows);
  }
  for (int i = a.rank - 3, j = b.rank - 3; i >= 0 && j >= 0; --i, --j) {
    if (a.sizes[i] == b.sizes[j] || a.sizes[i] == 1 || b.sizes[j] == 1) continue;
    fail("cannot multiply the shapes {} and {}: their leading axes do not broadcast", a.shape(),
         b.shape());
  }
  if (a.dtype == boolean && b.dtype == boolean)
    fail("cannot multiply boolean matrices; use to(f32)");
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b, Location where) {
  const Call call("matmul", where);
  const View& left = view_of(a);
  const View& right = view_of(b);
  check_factors(left, right);
  if (right.rank == 1) return squeeze(matmul(a, unsqueeze(b, 1)), -1);
  if (left.rank == 1) return squeeze(matmul(unsqueeze(a, 0), b), -2);

  const DType dtype = std::max(left.dtype, right.dtype);
  const auto multiply = [&](const Tensor& rows) {
    return apply(matmul_op, {cast(rows, dtype), cast(b, dtype)}, {0, 0});
  };
  return right.rank == 2 ? on_all_rows(a, multiply) : multiply(a);
}

Tensor dot(const Tensor& a, const Tensor& b, Location where) {
  const Call call("dot", where);
  if (a.rank() != 1 || a.shape() != b.shape()) {
    fail("needs two vectors of one length, not {} and {}; for matrices, use matmul", a.shape(),
         b.shape());
  }
  return matmul(a, b);
}

Tensor outer(const Tensor& a, const Tensor& b, Location where) {
  const Call call("outer", where);
  if (a.rank() != 1 || b.rank() != 1)
    fail("needs two vectors, not {} and {}", a.shape(), b.shape());
  return unsqueeze(a, 1) * b;
}

Tensor extend::linear(const Tensor& x, const Tensor& weight, const Tensor& bias, Location where) {
  const Call call("linear", where);
  const View& in = view_of(x);
  const View& matrix = view_of(weight);
  if (matrix.rank != 2) fail("the weight must be [out, in], not {}", matrix.shape());
  if (in.rank == 0 || in.sizes[in.rank - 1] != matrix.sizes[1]) {
    fail("the weight {} takes inputs of shape [..., {}], not {}", matrix.shape(), matrix.sizes[1],
         in.shape());
  }
  DType dtype = std::max(in.dtype, matrix.dtype);
  if (bias.defined()) {
    const View& row = view_of(bias);
    if (row.rank != 1 || row.count != matrix.sizes[0]) {
      fail("the weight {} needs a bias of shape [{}], not {}", matrix.shape(), matrix.sizes[0],
           row.shape());
    }
    dtype = std::max(dtype, row.dtype);
  }
  return on_all_rows(cast(x, dtype), [&](const Tensor& rows) {
    if (!bias.defined()) return apply(linear_op, {rows, cast(weight, dtype)}, {0, 1});
    return apply(linear_op, {rows, cast(weight, dtype), cast(bias, dtype)}, {0, 1});
  });
}

}  // namespace gradus
