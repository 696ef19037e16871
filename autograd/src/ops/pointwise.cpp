// The public name of each formula.
#include <gradus/extend.hpp>
#include <gradus/pointwise.hpp>

#include "ops/pointwise_family.hpp"

namespace gradus {

using namespace detail;
using namespace detail::formulas;

Tensor operator+(const Operand& a, const Operand& b) { return pointwise<Add>(a, b); }
Tensor operator-(const Operand& a, const Operand& b) { return pointwise<Sub>(a, b); }
Tensor operator*(const Operand& a, const Operand& b) { return pointwise<Mul>(a, b); }
Tensor operator/(const Operand& a, const Operand& b) { return pointwise<Div>(a, b); }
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

Tensor pow(const Operand& base, const Operand& exponent) { return pointwise<Pow>(base, exponent); }
Tensor maximum(const Operand& a, const Operand& b) { return pointwise<Maximum>(a, b); }
Tensor minimum(const Operand& a, const Operand& b) { return pointwise<Minimum>(a, b); }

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
