// The reference for every op: plain loops over plain arrays, which share nothing with the engine.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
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

/// `f` on each block of elements that differ only along `axes`.
Array reduce(const Function& f, const Array& x, const Integers& axes, bool keepdim);

Real sum(Reals x);
Real mean(Reals x);
Real prod(Reals x);
Real max(Reals x);
Real min(Reals x);
Real argmax(Reals x);
Real argmin(Reals x);
Real any(Reals x);
Real all(Reals x);
Real logsumexp(Reals x);
Real var(Reals x);
Real stddev(Reals x);
Real norm(Reals x);

Real sigmoid(Real x);
Real softplus(Real x);
Real maximum(Real a, Real b);
Real minimum(Real a, Real b);
Real logaddexp(Real a, Real b);

/// These take the tensor arguments of the op of the same name, then its integer arguments.
Array identity(const Arrays& x, const Integers& none);
Array polygamma(const Arrays& x, const Integers& order);
Array softmax(const Arrays& x, const Integers& axis);
Array log_softmax(const Arrays& x, const Integers& axis);
Array reshape(const Arrays& x, const Integers& shape);
Array transpose(const Arrays& x, const Integers& axes_or_none);
Array slice(const Arrays& x, const Integers& axis_start_stop_step);
Array subscript(const Arrays& x, const Integers& position);
Array index_select(const Arrays& x, const Integers& axis);
Array cat(const Arrays& x, const Integers& axis);
Array stack(const Arrays& x, const Integers& axis);
Array matmul(const Arrays& x, const Integers& none);
Array linear(const Arrays& x, const Integers& none);
Array softmax_cross_entropy(const Arrays& x, const Integers& ignored);

Array permute(const Arrays& x, const Integers& axes);
Array movedim(const Arrays& x, const Integers& from_to);
Array squeeze(const Arrays& x, const Integers& axis_or_none);
Array unsqueeze(const Arrays& x, const Integers& axis);
Array flatten(const Arrays& x, const Integers& first_last);
Array expand(const Arrays& x, const Integers& shape);
Array repeat(const Arrays& x, const Integers& counts);
Array select(const Arrays& x, const Integers& axis_index);
Array flip(const Arrays& x, const Integers& axes);
Array roll(const Arrays& x, const Integers& shift_axis_pairs);
Array pad(const Arrays& x, const Integers& mode_value_amounts);

Array cumsum(const Arrays& x, const Integers& axis);
Array argsort(const Arrays& x, const Integers& axis_descending);
Array sort(const Arrays& x, const Integers& axis_descending);
Array gather(const Arrays& x, const Integers& axis);
Array scatter_add(const Arrays& x, const Integers& axis);
Array index_add(const Arrays& x, const Integers& axis);
Array segment_max(const Arrays& x, const Integers& segments);
Array slice_scatter(const Arrays& x, const Integers& axis_start_stop_step);
Array one_hot(const Arrays& x, const Integers& classes);
Array tril(const Arrays& x, const Integers& offset);
Array triu(const Arrays& x, const Integers& offset);
Array diagonal(const Arrays& x, const Integers& offset_axes);
Array diag(const Arrays& x, const Integers& offset);

Array det(const Arrays& x, const Integers& none);
Array inv(const Arrays& x, const Integers& none);
Array solve(const Arrays& x, const Integers& none);
Array lstsq(const Arrays& x, const Integers& none);
Array cholesky(const Arrays& x, const Integers& none);

/// For each symmetric matrix, the eigenvectors as columns, and under them a row of eigenvalues.
Array eigh(const Arrays& x, const Integers& none);

/// `equation` has an arrow, and neither spaces nor an ellipsis.
Array einsum(const Arrays& x, const std::string& equation);

}  // namespace gradus::test::naive
