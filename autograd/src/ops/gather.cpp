// The linear ops that follow indices: gathering, and its transpose, scattering into zeros.
#include "kernels/gather.hpp"

#include <gradus/indexing.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/segments.hpp>

#include "kernels/copy.hpp"
#include "ops/batch.hpp"
#include "ops/broadcast.hpp"
#include "ops/gather.hpp"
#include "ops/linear_family.hpp"
#include "ops/views.hpp"

namespace gradus {

using namespace detail;

namespace {

Layout resized(const View& view, Index axis, Index size) {
  Shape shape = view.shape();
  shape.begin()[axis] = size;
  return {view.dtype, shape};
}

// Inputs: the elements, and indices as kernels::gather takes them. Attributes: the axis, and its
// size in the result.
class Indexed : public LinearOp {
 public:
  constexpr explicit Indexed(const char* op_name) : LinearOp(op_name, "a", reads_input(1)) {
    checks_values = true;
  }

  [[nodiscard]] Layout infer(const Arguments& in) const final {
    return resized(in[0], in.attributes[0], in.attributes[1]);
  }

  // A vector of indices that differs from row to row becomes one index for each element.
  [[nodiscard]] Tensor batch(const Batch& batch) const final {
    const Tensor elements = batch.with_rows(0);
    const Index axis = batch.attributes[0] + 1;
    Tensor indices = batch.rank(1) > 1 ? batch.with_rows(1) : batch.inputs[1].tensor;
    if (batch.inputs[1].has_rows && batch.rank(1) <= 1) {
      Layout column(view_of(elements));
      std::fill_n(column.sizes.begin() + 1, column.rank - 1, 1);
      column.sizes[axis] = indices.shape()[1];
      const Layout all = resized(view_of(elements), axis, column.sizes[axis]);
      indices = expand_to(reshape(indices, Shape(column.dims())), all.dims());
    }
    return apply(*this, {elements, indices}, {axis, batch.attributes[1]});
  }

 protected:
  ~Indexed() = default;

  static void transpose_by(const Op& opposite, const Step& step, Sink& sink) {
    const Index axis = step.attributes()[0];
    sink.add(0, opposite, {step.upstream, step.input_node(1)}, {axis, step.input_shape(0)[axis]});
  }
};

struct Gather final : Indexed {
  using Indexed::Indexed;

  void compute(const Arguments& in, const View& out) const override {
    kernels::gather(in[0], in.attributes[0], in[1], out);
  }
  void transpose(const Step& step, std::size_t input, Sink& sink) const override;
};

constexpr Gather gather_op("gather");
constexpr Gather index_select_op("index_select");

constexpr struct Scatter final : Indexed {
  using Indexed::Indexed;

  void compute(const Arguments& in, const View& out) const override {
    kernels::fill_with_zeros(out);
    kernels::scatter(kernels::Reducer::sum, in[0], in.attributes[0], in[1], out);
  }
  [[nodiscard]] bool accumulate(const Arguments& in, const View& out) const override {
    kernels::scatter(kernels::Reducer::sum, in[0], in.attributes[0], in[1], out);
    return true;
  }
  void transpose(const Step& step, std::size_t /*input*/, Sink& sink) const override {
    transpose_by(gather_op, step, sink);
  }
} scatter_op("scatter");

void Gather::transpose(const Step& step, std::size_t /*input*/, Sink& sink) const {
  transpose_by(scatter_op, step, sink);
}

constexpr struct GatherScatter final : Op {
  using Op::Op;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    return resized(in[0], 0, in.attributes[1]);
  }
  void compute(const Arguments& in, const View& out) const override {
    kernels::gather_scatter(in[0], in[1], in[2], out);
  }
} joined_indexing_op("gather_scatter", {.differentiable = false, .checks_values = true});

// It shares the shape rule and the batching of a scatter, but has no derivative.
constexpr struct SegmentMax final : Indexed {
  constexpr SegmentMax() : Indexed("segment_max") { differentiable = false; }

  void compute(const Arguments& in, const View& out) const override {
    double lowest = -std::numeric_limits<double>::infinity();
    const Layout scalar(f64, {});
    kernels::copy(scalar.at(reinterpret_cast<std::byte*>(&lowest)), out);
    kernels::scatter(kernels::Reducer::max, in[0], in.attributes[0], in[1], out);
  }
  void transpose(const Step& /*step*/, std::size_t /*input*/, Sink& /*sink*/) const override {}
} segment_max_op;

// Attributes: the number of classes.
constexpr struct OneHot final : Op {
  using Op::Op;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    Shape shape = in[0].shape();
    shape.push_back(in.attributes[0]);
    return {i64, shape};
  }
  void compute(const Arguments& in, const View& out) const override {
    kernels::one_hot(in[0], out);
  }
} one_hot_op("one_hot",
             {.differentiable = false, .checks_values = true, .has_device_kernel = true});

Tensor index_vector(const Tensor& indices) {
  if (indices.dtype() != i64 || indices.rank() > 1) {
    fail("the indices must be an i64 vector, such as tensor({{2, 0}}, i64), not {} of shape {}",
         indices.dtype(), indices.shape());
  }
  return flatten(indices);
}

// The corner of `t` that `indices` covers. Along `axis`, if there is one, `t` stays whole.
Tensor covered_by(Tensor t, const Tensor& indices, Index axis) {
  const Shape whole = t.shape();
  const Shape part = indices.shape();
  if (indices.dtype() != i64) fail("the indices must be i64, not {}", indices.dtype());
  for (Index other = 0; other < std::max(whole.rank(), part.rank()); ++other) {
    if (part.rank() != whole.rank() || (other != axis && part[other] > whole[other])) {
      fail("indices of shape {} do not fit within the shape {}", part, whole);
    }
    if (other != axis && part[other] < whole[other]) t = slice(t, other, 0, part[other]);
  }
  return t;
}

}  // namespace

bool detail::is_gather(const Op& op) { return &op == &gather_op || &op == &index_select_op; }
bool detail::is_scatter(const Op& op) { return &op == &scatter_op; }
const Op& detail::gather_scatter_op() { return joined_indexing_op; }

Tensor index_select(const Tensor& t, Integer axis, const Tensor& indices, Location where) {
  const Call call("index_select", where);
  return apply(index_select_op, {t, index_vector(indices)},
               {checked_axis(axis.value, view_of(t).dims()), indices.numel()});
}

Tensor index_add(const Tensor& t, Integer axis, const Tensor& indices, const Tensor& source,
                 Location where) {
  const Call call("index_add", where);
  const Index along = checked_axis(axis.value, view_of(t).dims());
  const Shape expected(resized(view_of(t), along, indices.numel()).dims());
  if (source.shape() != expected) {
    fail("{} indices into the shape {} need a source of shape {}, not {}", indices.numel(),
         t.shape(), expected, source.shape());
  }
  const Tensor terms = cast(source, std::max(t.dtype(), source.dtype()));
  return t + apply(scatter_op, {terms, index_vector(indices)}, {along, t.shape()[along]});
}

Tensor extend::segment_max(const Tensor& source, const Tensor& indices, Integer count,
                           Location where) {
  const Call call("segment_max", where);
  if (source.rank() == 0 || source.shape()[0] != indices.numel()) {
    fail("{} indices need as many rows, but the source has the shape {}", indices.numel(),
         source.shape());
  }
  return apply(segment_max_op, {source, index_vector(indices)}, {0, count.value});
}

Tensor gather(const Tensor& t, Integer axis, const Tensor& indices, Location where) {
  const Call call("gather", where);
  const Index along = checked_axis(axis.value, view_of(t).dims());
  const Tensor corner = covered_by(t, indices, along);
  return apply(gather_op, {corner, indices}, {along, indices.shape()[along]});
}

Tensor scatter_add(const Tensor& t, Integer axis, const Tensor& indices, const Tensor& source,
                   Location where) {
  const Call call("scatter_add", where);
  const Shape whole = t.shape();
  const Index along = checked_axis(axis.value, whole);
  covered_by(t, indices, along);
  const Tensor terms = cast(covered_by(source, indices, -1), std::max(t.dtype(), source.dtype()));
  Tensor sums = apply(scatter_op, {terms, indices}, {along, whole[along]});
  for (Index other = 0; other < whole.rank(); ++other) {
    const Index size = sums.shape()[other];
    if (size == whole[other]) continue;
    sums = embed(sums, {other, 0, size}, resized(view_of(sums), other, whole[other]).dims());
  }
  return t + sums;
}

Tensor one_hot(const Tensor& labels, Integer classes, Location where) {
  const Call call("one_hot", where);
  if (labels.dtype() != i64) fail("the labels must be i64, not {}; use to(i64)", labels.dtype());
  return apply(one_hot_op, {labels}, {classes.value});
}

}  // namespace gradus
