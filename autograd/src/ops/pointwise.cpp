// The public name of each formula.
#include <gradus/extend.hpp>
#include <gradus/fused.hpp>
#include <gradus/pointwise.hpp>

#include "ops/pointwise_family.hpp"

namespace gradus {

using namespace detail;
using namespace detail::formulas;

[[gnu::flatten]] Tensor operator+(const Operand& a, const Operand& b) {
  return pointwise<Add>(a, b);
}
[[gnu::flatten]] Tensor operator-(const Operand& a, const Operand& b) {
  return pointwise<Sub>(a, b);
}
[[gnu::flatten]] Tensor operator*(const Operand& a, const Operand& b) {
  return pointwise<Mul>(a, b);
}
[[gnu::flatten]] Tensor operator/(const Operand& a, const Operand& b) {
  return pointwise<Div>(a, b);
}
Tensor operator-(const Operand& x) { return pointwise<Neg>(x); }

Tensor operator==(const Operand& a, const Operand& b) { return pointwise<Equal>(a, b); }
Tensor operator!=(const Operand& a, const Operand& b) { return pointwise<NotEqual>(a, b); }
Tensor operator<(const Operand& a, const Operand& b) { return pointwise<Less>(a, b); }
Tensor operator<=(const Operand& a, const Operand& b) { return pointwise<LessEqual>(a, b); }
Tensor operator>(const Operand& a, const Operand& b) { return pointwise<Greater>(a, b); }
Tensor operator>=(const Operand& a, const Operand& b) { return pointwise<GreaterEqual>(a, b); }

Tensor exp(const Tensor& x, Location where) { return pointwise<Exp>(Operand(x, where)); }
Tensor log(const Tensor& x, Location where) { return pointwise<Log>(Operand(x, where)); }
Tensor log1p(const Tensor& x, Location where) { return pointwise<Log1p>(Operand(x, where)); }
Tensor sqrt(const Tensor& x, Location where) { return pointwise<Sqrt>(Operand(x, where)); }
Tensor sin(const Tensor& x, Location where) { return pointwise<Sin>(Operand(x, where)); }
Tensor cos(const Tensor& x, Location where) { return pointwise<Cos>(Operand(x, where)); }
Tensor tanh(const Tensor& x, Location where) { return pointwise<Tanh>(Operand(x, where)); }
Tensor square(const Tensor& x, Location where) { return pointwise<Square>(Operand(x, where)); }
Tensor abs(const Tensor& x, Location where) { return pointwise<Abs>(Operand(x, where)); }
Tensor sigmoid(const Tensor& x, Location where) { return pointwise<Sigmoid>(Operand(x, where)); }
Tensor relu(const Tensor& x, Location where) { return pointwise<Relu>(Operand(x, where)); }
Tensor softplus(const Tensor& x, Location where) { return pointwise<Softplus>(Operand(x, where)); }
Tensor expm1(const Tensor& x, Location where) { return pointwise<Expm1>(Operand(x, where)); }
Tensor log2(const Tensor& x, Location where) { return pointwise<Log2>(Operand(x, where)); }
Tensor log10(const Tensor& x, Location where) { return pointwise<Log10>(Operand(x, where)); }
Tensor tan(const Tensor& x, Location where) { return pointwise<Tan>(Operand(x, where)); }
Tensor asin(const Tensor& x, Location where) { return pointwise<Asin>(Operand(x, where)); }
Tensor acos(const Tensor& x, Location where) { return pointwise<Acos>(Operand(x, where)); }
Tensor atan(const Tensor& x, Location where) { return pointwise<Atan>(Operand(x, where)); }
Tensor sinh(const Tensor& x, Location where) { return pointwise<Sinh>(Operand(x, where)); }
Tensor cosh(const Tensor& x, Location where) { return pointwise<Cosh>(Operand(x, where)); }
Tensor erf(const Tensor& x, Location where) { return pointwise<Erf>(Operand(x, where)); }
Tensor erfc(const Tensor& x, Location where) { return pointwise<Erfc>(Operand(x, where)); }
Tensor lgamma(const Tensor& x, Location where) { return pointwise<Lgamma>(Operand(x, where)); }
Tensor digamma(const Tensor& x, Location where) { return pointwise<Digamma>(Operand(x, where)); }
Tensor reciprocal(const Tensor& x, Location where) {
  return pointwise<Reciprocal>(Operand(x, where));
}
Tensor rsqrt(const Tensor& x, Location where) { return pointwise<Rsqrt>(Operand(x, where)); }
Tensor sign(const Tensor& x, Location where) { return pointwise<Sign>(Operand(x, where)); }
Tensor floor(const Tensor& x, Location where) { return pointwise<Floor>(Operand(x, where)); }
Tensor ceil(const Tensor& x, Location where) { return pointwise<Ceil>(Operand(x, where)); }
Tensor round(const Tensor& x, Location where) { return pointwise<Round>(Operand(x, where)); }
Tensor isnan(const Tensor& x, Location where) { return pointwise<IsNan>(Operand(x, where)); }
Tensor isinf(const Tensor& x, Location where) { return pointwise<IsInf>(Operand(x, where)); }
Tensor isfinite(const Tensor& x, Location where) { return pointwise<IsFinite>(Operand(x, where)); }
Tensor logical_not(const Tensor& x, Location where) {
  return pointwise<LogicalNot>(Operand(x, where));
}

Tensor pow(const Operand& base, const Operand& exponent) { return pointwise<Pow>(base, exponent); }
Tensor maximum(const Operand& a, const Operand& b) { return pointwise<Maximum>(a, b); }
Tensor minimum(const Operand& a, const Operand& b) { return pointwise<Minimum>(a, b); }
Tensor atan2(const Operand& y, const Operand& x) { return pointwise<Atan2>(y, x); }
Tensor hypot(const Operand& a, const Operand& b) { return pointwise<Hypot>(a, b); }
Tensor logaddexp(const Operand& a, const Operand& b) { return pointwise<Logaddexp>(a, b); }
Tensor logical_and(const Operand& a, const Operand& b) { return pointwise<LogicalAnd>(a, b); }
Tensor logical_or(const Operand& a, const Operand& b) { return pointwise<LogicalOr>(a, b); }
Tensor logical_xor(const Operand& a, const Operand& b) { return pointwise<LogicalXor>(a, b); }

Tensor polygamma(int n, const Tensor& x, Location where) {
  const Call call("polygamma", where);
  if (n < 0 || n > 32) fail("n must be from 0 to 32, not {}", n);
  return n == 0 ? digamma(x) : pointwise<Polygamma>(Operand(n), Operand(x));
}

namespace {

template <class F>
Tensor on_booleans(const char* name, const std::same_as<Operand> auto&... operands) {
  const Call call(name, std::array{operands.where...}[0]);
  for (const Operand* each : {&operands...}) {
    const DType dtype = each->tensor != nullptr ? each->tensor->dtype() : each->number.kind;
    if (dtype != boolean)
      fail("takes booleans, not {}; for numbers, use {} or pow", dtype, F::name);
  }
  return pointwise<F>(operands...);
}

}  // namespace

Tensor operator&(const Operand& a, const Operand& b) { return on_booleans<LogicalAnd>("&", a, b); }
Tensor operator|(const Operand& a, const Operand& b) { return on_booleans<LogicalOr>("|", a, b); }
Tensor operator^(const Operand& a, const Operand& b) { return on_booleans<LogicalXor>("^", a, b); }
Tensor operator~(const Operand& x) { return on_booleans<LogicalNot>("~", x); }

Tensor clamp(const Operand& x, const Operand& low, const Operand& high) {
  return pointwise<Clamp>(x, low, high);
}

Tensor where(const Tensor& condition, const Operand& a, const Operand& b) {
  const Call call("where", a.where);
  if (view_of(condition).dtype != boolean) {
    fail("the condition must be boolean, not {}; compare it, as in t != 0", condition.dtype());
  }
  return pointwise<Where>(Operand(condition), a, b);
}

Tensor extend::chain_product(const Operand& a, const Operand& b) {
  return pointwise<ChainProduct>(a, b);
}

Tensor extend::flush_subnormals(const Tensor& x, Location where) {
  return pointwise<FlushSubnormals>(Operand(x, where));
}

Tensor extend::leaky_relu(const Operand& x, const Operand& slope) {
  return pointwise<LeakyRelu>(x, slope);
}
Tensor extend::elu(const Operand& x, double alpha, double scale) {
  return pointwise<Elu>(x, Operand(alpha), Operand(scale));
}
Tensor extend::hardtanh(const Operand& x, double low, double high) {
  return pointwise<Hardtanh>(x, Operand(low), Operand(high));
}
Tensor extend::silu(const Operand& x) { return pointwise<Silu>(x); }
Tensor extend::gelu(const Operand& x) { return pointwise<Gelu>(x); }
Tensor extend::tanh_gelu(const Operand& x) { return pointwise<TanhGelu>(x); }
Tensor extend::huber(const Operand& x, const Operand& target, double delta) {
  return pointwise<Huber>(x, target, Operand(delta));
}
Tensor extend::logistic_loss(const Operand& x, const Operand& yes, const Operand& target) {
  return pointwise<LogisticLoss>(x, yes, target);
}

namespace {

Tensor& rebind(Tensor& handle, const char* name, Tensor (*op)(const Operand&, const Operand&),
               const Operand& other) {
  const Call call(name, other.where);
  if (const Node& node = node_of(handle); node.role != Role::result) {
    fail(
        "{0} cannot change this way. Write a = a {1} b to compute on from it, or "
        "a.assign(a {1} b) to give it a new value",
        describe(node), name[0]);
  }
  return handle = op(handle, other);
}

}  // namespace

Tensor& Tensor::operator+=(const Operand& other) & {
  return rebind(*this, "+=", gradus::operator+, other);
}
Tensor& Tensor::operator-=(const Operand& other) & {
  return rebind(*this, "-=", gradus::operator-, other);
}
Tensor& Tensor::operator*=(const Operand& other) & {
  return rebind(*this, "*=", gradus::operator*, other);
}
Tensor& Tensor::operator/=(const Operand& other) & {
  return rebind(*this, "/=", gradus::operator/, other);
}

}  // namespace gradus
