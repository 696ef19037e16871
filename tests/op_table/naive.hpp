// The reference for every op: plain loops over plain arrays, which share nothing with the engine.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace gradus::test::naive {

/// Wider than f64 where the platform allows, so that a reference adds no rounding of its own.
using Real = long double;
using Reals = std::span<const Real>;

/// A shape, an index into one, or the integer arguments of an op.
using Integers = std::vector<std::int64_t>;

/// Row-major values.
struct Array {
  Integers shape;
  std::vector<double> values;
};

using Arrays = std::vector<Array>;

/// A function of one element from each input, or of all the elements along one axis.
using Function = std::function<Real(Reals)>;

std::int64_t count(const Integers& shape);

/// `f` on each element of the broadcast inputs.
Array pointwise(const Function& f, const Arrays& inputs);

/// `f` on all the elements, or on each run of elements along `axis`.
Array reduce(const Function& f, const Array& x);
Array reduce(const Function& f, const Array& x, std::int64_t axis, bool keepdim);

Real sum(Reals x);
Real mean(Reals x);
Real prod(Reals x);
Real max(Reals x);
Real min(Reals x);
Real argmax(Reals x);
Real logsumexp(Reals x);
Real var(Reals x);
Real stddev(Reals x);
Real norm(Reals x);

Real sigmoid(Real x);
Real softplus(Real x);
Real maximum(Real a, Real b);
Real minimum(Real a, Real b);

/// These take the tensor arguments of the op of the same name, then its integer arguments.
Array identity(const Arrays& x, const Integers& none);
Array softmax(const Arrays& x, const Integers& axis);
Array log_softmax(const Arrays& x, const Integers& axis);
Array reshape(const Arrays& x, const Integers& shape);
Array transpose(const Arrays& x, const Integers& axes_or_none);
Array slice(const Arrays& x, const Integers& axis_start_stop);
Array subscript(const Arrays& x, const Integers& position);
Array index_select(const Arrays& x, const Integers& axis);
Array cat(const Arrays& x, const Integers& axis);
Array stack(const Arrays& x, const Integers& axis);
Array matmul(const Arrays& x, const Integers& none);
Array linear(const Arrays& x, const Integers& none);
Array softmax_cross_entropy(const Arrays& x, const Integers& ignored);

}  // namespace gradus::test::naive
