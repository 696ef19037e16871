// alias and detach.
#include "ops/identity.hpp"

#include "graph/apply.hpp"

namespace gradus {
namespace detail {
namespace {

struct Identity final : IdentityOp {
  using IdentityOp::IdentityOp;

  [[nodiscard]] Tensor tangent(const Applied& /*applied*/, Tangents tangents) const override {
    return tangents[0];
  }

  void backward(const Step& step, Sink& sink) const override {
    if (sink.wants(0)) sink.add(0, step.upstream);
  }
};

constexpr Identity alias_op("identity", {.family = Family::linear});
constexpr Identity derivative_op("grad", {.family = Family::linear});
constexpr Identity detach_op("detach", {.differentiable = false});

}  // namespace

Tensor alias(const Tensor& t) { return apply(alias_op, {t}); }

Tensor depending_on(const Tensor& t, const Tensor& x) { return apply(derivative_op, {t, x}); }

}  // namespace detail

Tensor detach(const Tensor& t, Location where) {
  const detail::Call call("detach", where);
  return apply(detail::detach_op, {t});
}

}  // namespace gradus
