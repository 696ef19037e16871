// An effect outside the process, as an op of a program.
#include <gradus/bytes.hpp>
#include <gradus/exchange.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>

#include "graph/apply.hpp"
#include "kernels/copy.hpp"
#include "trace/recorder.hpp"

namespace gradus {

using namespace detail;

namespace {

// Input 0 is the tensor. Input 1 is the turn, which only makes it wait for the exchange before.
class ExchangeOp final : public Op {
 public:
  ExchangeOp()
      : Op("exchange", {.differentiable = false, .checks_values = true, .calls_user = true}) {}

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    return {in[0].dtype, in[0].dims()};
  }

  void compute(const Arguments& in, const View& out) const override {
    if (!how) return kernels::copy(in[0], out);
    const auto bytes = static_cast<std::size_t>(out.bytes());
    how({kernels::Dense(in[0]).data(), bytes}, {out.data, bytes});
  }

  // Empty while it is recorded: each process records at times of its own, so none may be waited
  // for.
  extend::Exchange how;
};

Tensor record_exchange(Program& program, const Tensor& t, const Tensor& turn,
                       const extend::Exchange& how) {
  const auto op = std::make_shared<ExchangeOp>();
  program.own_ops.push_back(op);
  Tensor result = apply(*op, {t, turn}, {});
  op->how = how;
  // Writing the turn from the result keeps the op alive, and ahead of the next one.
  turn.assign(sum(slice(flatten(result), 0, 0, 1)));
  return result;
}

}  // namespace

Tensor extend::exchange(const Tensor& t, const Tensor& turn, const Exchange& how, Location where) {
  const Call call("exchange", where);
  const NoGrad untracked;
  if (Program* program = program_being_recorded()) {
    return record_exchange(*program, t.to(cpu), turn, how).to(t.device());
  }
  if (modes.interceptor != nullptr || modes.in_transform) {
    fail("it acts outside the engine, so it cannot be inside a transform or a gradient check");
  }
  const auto fill = [&](std::span<std::byte> result) {
    with_bytes(t, [&](std::span<const std::byte> own) { how(own, result); });
  };
  return from_bytes(t.shape(), t.dtype(), fill).to(t.device());
}

bool extend::decline_recording() {
  Program* program = program_being_recorded();
  if (program != nullptr) program->needs_graph = true;
  return program != nullptr;
}

}  // namespace gradus
