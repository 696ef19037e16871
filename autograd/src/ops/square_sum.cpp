// The squared length of a gradient, a fused op.
#include "kernels/square_sum.hpp"

#include <gradus/fused.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/reduce.hpp>

#include "graph/apply.hpp"
#include "ops/batch.hpp"

namespace gradus {

using namespace detail;

namespace {

constexpr struct SquareSum final : Op {
  using Op::Op;

  [[nodiscard]] Layout infer(const Arguments& /*in*/) const override { return {f64, Sizes()}; }
  void compute(const Arguments& in, const View& out) const override {
    *out.as<double>() = kernels::square_sum(in[0]);
  }
  [[nodiscard]] Tensor batch(const Batch& batch) const override {
    return batch_row_by_row(*this, batch);
  }
  [[nodiscard]] Tensor compose(std::span<const Tensor> inputs,
                               Sizes /*attributes*/) const override {
    return sum(square(detach(inputs[0]).to(f64)));
  }
} square_sum_op("square_sum", {.family = Family::fused, .differentiable = false});

}  // namespace

Tensor extend::square_sum(const Tensor& x, Location where) {
  const Call call("square_sum", where);
  require_floating(x.dtype(), "the input");
  return apply(square_sum_op, {x});
}

}  // namespace gradus
