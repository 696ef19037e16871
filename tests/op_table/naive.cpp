// Each reference says what one element of the result is, and `tabulate` visits them all.
#include "op_table/naive.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "op_table/elements.hpp"

namespace gradus::test::naive {
namespace {

Real sum_of_squares(Reals x, Real centre) {
  Real total = 0;
  for (const Real each : x) total += (each - centre) * (each - centre);
  return total;
}

// The product of matrices that have two axes or more.
Array batched_matmul(const Array& a, const Array& b) {
  const std::int64_t depth = a.shape.back();
  const std::int64_t columns = b.shape.back();
  const Integers shape =
      broadcast(with(a.shape, axis_of(a, -1), 1), with(b.shape, axis_of(b, -2), 1));
  const auto last = std::ssize(shape) - 1;
  return tabulate(shape, [&](const Integers& index) {
    const std::int64_t row = offset_of(a, with(index, last, 0));
    const std::int64_t column = offset_of(b, with(index, last - 1, 0));
    Real total = 0;
    for (std::int64_t k = 0; k < depth; ++k) {
      total += Real{a.values[row + k]} * b.values[column + k * columns];
    }
    return total;
  });
}

}  // namespace

std::int64_t count(const Integers& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

Array pointwise(const Function& f, const Arrays& inputs) {
  Integers shape;
  for (const Array& input : inputs) shape = broadcast(shape, input.shape);
  std::vector<Real> arguments(inputs.size());
  return tabulate(shape, [&](const Integers& index) {
    for (std::size_t i = 0; i < inputs.size(); ++i) arguments[i] = at(inputs[i], index);
    return f(arguments);
  });
}

Array reduce(const Function& f, const Array& x) {
  return reduce(f, {{count(x.shape)}, x.values}, 0, false);
}

Array reduce(const Function& f, const Array& x, std::int64_t axis, bool keepdim) {
  axis = axis_of(x, axis);
  std::vector<Real> run(x.shape[axis]);
  Array result = tabulate(with(x.shape, axis, 1), [&](Integers index) {
    for (index[axis] = 0; index[axis] < x.shape[axis]; ++index[axis])
      run[index[axis]] = at(x, index);
    return f(run);
  });
  if (!keepdim) result.shape = without(result.shape, axis);
  return result;
}

Array reduce(const Function& f, const Array& x, const Integers& axes, bool keepdim) {
  Integers order;
  Integers shape;
  for (std::int64_t axis = 0; axis < std::ssize(x.shape); ++axis) {
    const bool stays = std::ranges::none_of(axes, [&](auto a) { return axis_of(x, a) == axis; });
    if (stays) order.push_back(axis);
    if (stays || keepdim) shape.push_back(stays ? x.shape[axis] : 1);
  }
  order.insert(order.end(), axes.begin(), axes.end());
  return {shape, reduce(f, reshape({permute({x}, order)}, {count(shape), -1}), 1, false).values};
}

Real sum(Reals x) { return std::accumulate(x.begin(), x.end(), Real{0}); }
Real mean(Reals x) { return sum(x) / x.size(); }
Real prod(Reals x) { return std::accumulate(x.begin(), x.end(), Real{1}, std::multiplies()); }
Real max(Reals x) { return *std::ranges::max_element(x); }
Real min(Reals x) { return *std::ranges::min_element(x); }
Real argmax(Reals x) { return std::ranges::max_element(x) - x.begin(); }
Real argmin(Reals x) { return std::ranges::min_element(x) - x.begin(); }
Real any(Reals x) { return std::ranges::count(x, 0) < std::ssize(x) ? 1 : 0; }
Real all(Reals x) { return std::ranges::count(x, 0) == 0 ? 1 : 0; }
Real var(Reals x) { return sum_of_squares(x, mean(x)) / (x.size() - 1); }
Real stddev(Reals x) { return std::sqrt(var(x)); }
Real norm(Reals x) { return std::sqrt(sum_of_squares(x, 0)); }

Real logsumexp(Reals x) {
  Real total = 0;
  for (const Real each : x) total += std::exp(each);
  return std::log(total);
}

Real sigmoid(Real x) { return x < 0 ? std::exp(x) / (1 + std::exp(x)) : 1 / (1 + std::exp(-x)); }
Real softplus(Real x) { return x < 0 ? std::log1p(std::exp(x)) : x + std::log1p(std::exp(-x)); }
Real maximum(Real a, Real b) { return a > b || std::isnan(a) ? a : b; }
Real minimum(Real a, Real b) { return -maximum(-a, -b); }

Real logaddexp(Real a, Real b) {
  const Real larger = maximum(a, b);
  return std::isinf(larger) ? larger : larger + softplus(minimum(a, b) - larger);
}

// (-1)^(n+1) n! Σ (x + k)^-(n+1), with the terms that are left out replaced by their integral and
// the first correction of the midpoint rule.
Array polygamma(const Arrays& x, const Integers& order) {
  constexpr int terms = 2000;
  const auto n = static_cast<int>(order[0]);
  const auto value = [n](Reals each) {
    const Real end = each[0] + terms - 0.5L;
    Real total =
        (n == 0 ? -std::log(end) : std::pow(end, -n) / n) - (n + 1) / std::pow(end, n + 2) / 24;
    for (int k = 0; k < terms; ++k) {
      Real term = 1;
      for (int power = 0; power <= n; ++power) term /= each[0] + k;
      total += term;
    }
    return (n % 2 == 0 ? -total : total) * std::tgamma(n + 1.0L);
  };
  return pointwise(value, x);
}

Array identity(const Arrays& x, const Integers& /*none*/) { return x[0]; }

Array softmax(const Arrays& x, const Integers& axis) {
  return pointwise([](Reals each) { return std::exp(each[0]); }, {log_softmax(x, axis)});
}

Array log_softmax(const Arrays& x, const Integers& axis) {
  return pointwise([](Reals each) { return each[0] - each[1]; },
                   {x[0], reduce(logsumexp, x[0], axis[0], true)});
}

Array reshape(const Arrays& x, const Integers& shape) {
  Array result{shape, x[0].values};
  const auto unknown = std::ranges::find(result.shape, -1);
  if (unknown != result.shape.end()) *unknown = count(x[0].shape) / -count(shape);
  return result;
}

Array transpose(const Arrays& x, const Integers& axes_or_none) {
  const Integers axes = axes_or_none.empty() ? Integers{-2, -1} : axes_or_none;
  const auto swapped = [&](Integers numbers) {
    std::swap(numbers[axis_of(x[0], axes[0])], numbers[axis_of(x[0], axes[1])]);
    return numbers;
  };
  return tabulate(swapped(x[0].shape),
                  [&](const Integers& index) { return at(x[0], swapped(index)); });
}

Array slice(const Arrays& x, const Integers& axis_start_stop_step) {
  const std::int64_t axis = axis_of(x[0], axis_start_stop_step[0]);
  const std::int64_t size = x[0].shape[axis];
  const std::int64_t start = std::max<std::int64_t>(from_start(axis_start_stop_step[1], size), 0);
  const std::int64_t stop = std::min(from_start(axis_start_stop_step[2], size), size);
  Array kept;
  for (std::int64_t i = start; i < stop; i += axis_start_stop_step[3]) {
    kept.values.push_back(static_cast<double>(i));
  }
  return index_select({x[0], kept}, {axis});
}

Array subscript(const Arrays& x, const Integers& position) { return select(x, {0, position[0]}); }

Array index_select(const Arrays& x, const Integers& axis) {
  const std::int64_t along = axis_of(x[0], axis[0]);
  const std::vector<double>& positions = x[1].values;
  return tabulate(with(x[0].shape, along, std::ssize(positions)), [&](const Integers& index) {
    return at(x[0], with(index, along, static_cast<std::int64_t>(positions[index[along]])));
  });
}

Array cat(const Arrays& x, const Integers& axis) {
  const std::int64_t along = axis_of(x[0], axis[0]);
  std::int64_t total = 0;
  for (const Array& part : x) total += part.shape[along];
  return tabulate(with(x[0].shape, along, total), [&](Integers index) {
    auto part = x.begin();
    for (; index[along] >= part->shape[along]; ++part) index[along] -= part->shape[along];
    return at(*part, index);
  });
}

Array stack(const Arrays& x, const Integers& axis) {
  const std::int64_t along = from_start(axis[0], std::ssize(x[0].shape) + 1);
  Arrays parts = x;
  for (Array& part : parts) part.shape.insert(part.shape.begin() + along, 1);
  return cat(parts, {along});
}

Array matmul(const Arrays& x, const Integers& /*none*/) {
  Array a = x[0];
  Array b = x[1];
  const bool is_row = a.shape.size() == 1;
  const bool is_column = b.shape.size() == 1;
  if (is_row) a.shape.insert(a.shape.begin(), 1);
  if (is_column) b.shape.push_back(1);
  Array product = batched_matmul(a, b);
  if (is_row) product.shape = without(product.shape, axis_of(product, -2));
  if (is_column) product.shape.pop_back();
  return product;
}

Array linear(const Arrays& x, const Integers& none) {
  Arrays terms{matmul({x[0], transpose({x[1]}, none)}, none)};
  terms.insert(terms.end(), x.begin() + 2, x.end());
  return pointwise(sum, terms);
}

Array softmax_cross_entropy(const Arrays& x, const Integers& ignored) {
  const Array log_probabilities = log_softmax({x[0]}, {1});
  return tabulate(x[1].shape, [&](const Integers& row) {
    const auto label = static_cast<std::int64_t>(at(x[1], row));
    return label == ignored[0] ? 0 : -at(log_probabilities, {row[0], label});
  });
}

}  // namespace gradus::test::naive
