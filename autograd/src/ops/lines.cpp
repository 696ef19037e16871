// The ops that follow the order along one axis: cumsum, and sorting.
#include "kernels/lines.hpp"

#include <gradus/indexing.hpp>
#include <gradus/reduce.hpp>

#include "ops/linear_family.hpp"

namespace gradus {

using namespace detail;

namespace {

// Attributes: the axis, and whether it runs from the back, which is its transpose.
constexpr struct Cumsum final : LinearOp {
  using LinearOp::LinearOp;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    return {std::max(in[0].dtype, i64), in[0].dims()};
  }
  void compute(const Arguments& in, const View& out) const override {
    kernels::cumsum(in[0], in.attributes[0], in.attributes[1] != 0, out);
  }
  void transpose(const Step& step, std::size_t /*input*/, Sink& sink) const override {
    sink.add(0, apply(*this, {step.upstream}, {step.attributes()[0], 1 - step.attributes()[1]}));
  }
} cumsum_op("cumsum", "a");

// Attributes: the axis, whether it descends, and how many positions to give.
constexpr struct Argsort final : Op {
  using Op::Op;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    Shape shape = in[0].shape();
    shape.begin()[in.attributes[0]] = in.attributes[2];
    return {i64, shape};
  }
  void compute(const Arguments& in, const View& out) const override {
    kernels::argsort(in[0], in.attributes[0], in.attributes[1] != 0, out);
  }
} argsort_op("argsort",
             {.attribute_kinds = "a", .differentiable = false, .has_device_kernel = true});

Tensor first_positions(const Tensor& t, Index count, Index axis, bool descending) {
  const Index along = checked_axis(axis, view_of(t).dims());
  if (count < 0 || count > t.shape()[along]) {
    fail("cannot take {} entries from axis {} of the shape {}", count, along, t.shape());
  }
  return apply(argsort_op, {t}, {along, Index{descending}, count});
}

}  // namespace

Tensor cumsum(const Tensor& t, Integer axis, Location where) {
  const Call call("cumsum", where);
  return apply(cumsum_op, {t}, {checked_axis(axis.value, view_of(t).dims()), 0});
}

Tensor argsort(const Tensor& t, Integer axis, bool descending, Location where) {
  const Call call("argsort", where);
  return first_positions(t, t.shape()[axis.value], axis.value, descending);
}

Sorted sort(const Tensor& t, Integer axis, bool descending, Location where) {
  const Call call("sort", where);
  return topk(t, t.shape()[axis.value], axis, descending);
}

Sorted topk(const Tensor& t, Integer k, Integer axis, bool largest, Location where) {
  const Call call("topk", where);
  const Tensor indices = first_positions(t, k.value, axis.value, largest);
  return {gather(t, axis, indices), indices};
}

}  // namespace gradus
