// Ops that work element by element. Operands broadcast as in NumPy.
#pragma once

#include <gradus/tensor.hpp>

namespace gradus {

/// Arithmetic. Dividing integers gives floats.
Tensor operator+(const Operand& a, const Operand& b);
Tensor operator-(const Operand& a, const Operand& b);
Tensor operator*(const Operand& a, const Operand& b);
Tensor operator/(const Operand& a, const Operand& b);
Tensor operator-(const Operand& x);

/// Comparisons. They give untracked boolean tensors.
Tensor operator==(const Operand& a, const Operand& b);
Tensor operator!=(const Operand& a, const Operand& b);
Tensor operator<(const Operand& a, const Operand& b);
Tensor operator<=(const Operand& a, const Operand& b);
Tensor operator>(const Operand& a, const Operand& b);
Tensor operator>=(const Operand& a, const Operand& b);

/// The functions of <cmath>. Integer inputs give the default float type.
Tensor exp(const Tensor& x, Location where = Location::current());
Tensor log(const Tensor& x, Location where = Location::current());
Tensor log1p(const Tensor& x, Location where = Location::current());
Tensor sqrt(const Tensor& x, Location where = Location::current());
Tensor sin(const Tensor& x, Location where = Location::current());
Tensor cos(const Tensor& x, Location where = Location::current());
Tensor tanh(const Tensor& x, Location where = Location::current());
Tensor expm1(const Tensor& x, Location where = Location::current());
Tensor log2(const Tensor& x, Location where = Location::current());
Tensor log10(const Tensor& x, Location where = Location::current());
Tensor tan(const Tensor& x, Location where = Location::current());
Tensor asin(const Tensor& x, Location where = Location::current());
Tensor acos(const Tensor& x, Location where = Location::current());
Tensor atan(const Tensor& x, Location where = Location::current());
Tensor sinh(const Tensor& x, Location where = Location::current());
Tensor cosh(const Tensor& x, Location where = Location::current());
Tensor erf(const Tensor& x, Location where = Location::current());
Tensor erfc(const Tensor& x, Location where = Location::current());
Tensor lgamma(const Tensor& x, Location where = Location::current());
Tensor pow(const Operand& base, const Operand& exponent);
Tensor atan2(const Operand& y, const Operand& x);
Tensor hypot(const Operand& a, const Operand& b);

/// 1 / x, and 1 / sqrt(x).
Tensor reciprocal(const Tensor& x, Location where = Location::current());
Tensor rsqrt(const Tensor& x, Location where = Location::current());

/// The derivative of lgamma, and derivative number `n` of that, up to 32.
Tensor digamma(const Tensor& x, Location where = Location::current());
Tensor polygamma(int n, const Tensor& x, Location where = Location::current());

/// log(exp(a) + exp(b)), without overflow.
Tensor logaddexp(const Operand& a, const Operand& b);

/// Steps, with slope 0 everywhere. `round` takes a half to the even side.
Tensor sign(const Tensor& x, Location where = Location::current());
Tensor floor(const Tensor& x, Location where = Location::current());
Tensor ceil(const Tensor& x, Location where = Location::current());
Tensor round(const Tensor& x, Location where = Location::current());

/// Tests. They give booleans.
Tensor isnan(const Tensor& x, Location where = Location::current());
Tensor isinf(const Tensor& x, Location where = Location::current());
Tensor isfinite(const Tensor& x, Location where = Location::current());

/// Logic, in which any non-zero number is true. They give booleans.
Tensor logical_and(const Operand& a, const Operand& b);
Tensor logical_or(const Operand& a, const Operand& b);
Tensor logical_xor(const Operand& a, const Operand& b);
Tensor logical_not(const Tensor& x, Location where = Location::current());

/// The same, for booleans only.
Tensor operator&(const Operand& a, const Operand& b);
Tensor operator|(const Operand& a, const Operand& b);
Tensor operator^(const Operand& a, const Operand& b);
Tensor operator~(const Operand& x);

/// x * x.
Tensor square(const Tensor& x, Location where = Location::current());

/// |x|, with slope 0 at 0.
Tensor abs(const Tensor& x, Location where = Location::current());

/// 1 / (1 + exp(-x)).
Tensor sigmoid(const Tensor& x, Location where = Location::current());

/// max(x, 0), with slope 0 at 0.
Tensor relu(const Tensor& x, Location where = Location::current());

/// log(1 + exp(x)), without overflow.
Tensor softplus(const Tensor& x, Location where = Location::current());

/// The larger or smaller of each pair, or NaN if either is. A tie splits the gradient evenly.
Tensor maximum(const Operand& a, const Operand& b);
Tensor minimum(const Operand& a, const Operand& b);

/// `x` limited to [low, high]. At a bound the gradient goes to `x`.
Tensor clamp(const Operand& x, const Operand& low, const Operand& high);

/// `a` where the boolean `condition` holds and `b` elsewhere. The side not taken gets a zero
/// gradient, even where it is infinite or NaN.
Tensor where(const Tensor& condition, const Operand& a, const Operand& b);

}  // namespace gradus
