// index_select, and index_add into zeros, which is its transpose.
#include "kernels/gather.hpp"

#include <gradus/rearrange.hpp>

#include "kernels/copy.hpp"
#include "ops/linear_family.hpp"

namespace gradus {

using namespace detail;

namespace {

constexpr Reads reads_indices = reads_input(1);

Layout resized(const View& view, Index axis, Index size) {
  Shape shape = view.shape();
  shape.begin()[axis] = size;
  return {view.dtype, shape};
}

// Inputs: the entries and their indices. Attributes: the axis, and its size in the result.
constexpr struct IndexAdd final : LinearOp {
  using LinearOp::LinearOp;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    return resized(in[0], in.attributes[0], in.attributes[1]);
  }
  void compute(const Arguments& in, const View& out) const override {
    kernels::fill_with_zeros(out);
    kernels::index_add(in[0], in.attributes[0], in[1], out);
  }
  [[nodiscard]] bool accumulate(const Arguments& in, const View& out) const override {
    kernels::index_add(in[0], in.attributes[0], in[1], out);
    return true;
  }
  void transpose(const Step& step, std::size_t /*input*/, Sink& sink) const override {
    sink.add(0, index_select(step.upstream, step.attributes()[0], step.input(1)));
  }
} index_add_op("index_add", reads_indices);

// Inputs: the tensor and the indices. Attributes: the axis.
constexpr struct IndexSelect final : LinearOp {
  using LinearOp::LinearOp;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    if (in[1].dtype != i64 || in[1].rank > 1) {
      fail("the indices must be an i64 vector, such as tensor({{2, 0}}, i64), not {} of shape {}",
           in[1].dtype, in[1].shape());
    }
    return resized(in[0], in.attributes[0], in[1].count);
  }
  void compute(const Arguments& in, const View& out) const override {
    kernels::index_select(in[0], in.attributes[0], in[1], out);
  }
  void transpose(const Step& step, std::size_t /*input*/, Sink& sink) const override {
    const Index axis = step.attributes()[0];
    sink.add(0, index_add_op, {step.upstream, step.input_node(1)},
             {axis, step.input_shape(0)[axis]});
  }
} index_select_op("index_select", reads_indices);

}  // namespace

Tensor index_select(const Tensor& t, Integer axis, const Tensor& indices, Location where) {
  const Call call("index_select", where);
  return apply(index_select_op, {t, indices}, {checked_axis(axis.value, view_of(t).dims())});
}

}  // namespace gradus
