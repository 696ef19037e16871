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
Tensor pow(const Operand& base, const Operand& exponent);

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
