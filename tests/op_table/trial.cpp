// The sweep over targets and layouts, the finite differences and the error measures.
#include "op_table/trial.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "support/device.hpp"
#include "support/sanitized.hpp"

namespace gradus::test {
namespace {

std::int64_t longest_input(const Example& example) {
  std::int64_t longest = 1;
  for (const Input& input : example.inputs) longest = std::max(longest, naive::count(input.shape));
  return longest;
}

// What `dtype` makes of an exact result: bytes wrap around, and f32 overflows.
double narrowed(double value, DType dtype) {
  if (dtype == boolean) return value != 0 ? 1 : 0;
  if (dtype == u8) return static_cast<std::uint8_t>(static_cast<std::int64_t>(value));
  return dtype == f32 ? static_cast<float>(value) : value;
}

Arrays plus_multiple(Arrays sum, double factor, const Arrays& term) {
  for (std::size_t i = 0; i < sum.size(); ++i) {
    std::ranges::transform(sum[i].values, term[i].values, sum[i].values.begin(),
                           [=](double a, double b) { return a + factor * b; });
  }
  return sum;
}

struct DotProduct {
  Real value = 0;
  Real squared_terms = 0;
};

DotProduct dot(const Array& a, const Array& b) {
  DotProduct product;
  for (std::size_t i = 0; i < a.values.size(); ++i) {
    const Real term = Real{a.values[i]} * b.values[i];
    product.value += term;
    product.squared_terms += term * term;
  }
  return product;
}

}  // namespace

Tensors Conditions::laid_out(Tensors inputs) const {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = lay_out(inputs[i], i == 0 ? first : others);
  }
  return inputs;
}

std::string to_string(const Conditions& conditions) {
  return fmt::format("{}, {} threads, first input {}, others {}", conditions.target,
                     conditions.threads, to_string(conditions.first), to_string(conditions.others));
}

bool is_large(const Example& example) { return longest_input(example) > 10'000; }

std::vector<Conditions> conditions_for(const Example& example) {
  using enum Layout;
  std::vector<std::pair<Layout, Layout>> layouts{
      {contiguous, contiguous}, {transposed, transposed}, {sliced, sliced}, {strided, strided}};
  if (example.inputs.size() > 1) {
    layouts.insert(layouts.end(), {{contiguous, transposed}, {transposed, contiguous}});
  }
  std::vector<std::string> targets = simd_targets();
  if (test_device() != cpu) targets.resize(1);
  std::vector<Conditions> all;
  for (const std::string& target : targets) {
    for (const auto& [first, others] : layouts) {
      const int threads = std::array{2, 3, 1}.at(all.size() % 3);
      all.push_back({target, threads, first, others});
      if (is_large(example) && target != targets.front()) break;
    }
  }
  if (is_sanitized && is_large(example)) all.resize(2);
  return all;
}

Outcome agrees(const Tensor& got, const Array& want, DType dtype, double tolerance,
               double term_size) {
  if (got.dtype() != dtype || got.shape() != Shape(want.shape)) {
    return {fmt::format("{} {}, not {} {}", got.dtype(), got.shape(), dtype, Shape(want.shape))};
  }
  const double allowed = tolerance * std::max(largest(want), term_size);
  const std::vector<double> values = got.to_vector<double>();
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double wanted = narrowed(want.values[i], dtype);
    if (std::abs(values[i] - wanted) <= allowed || is_near(values[i], wanted, 0)) continue;
    return {fmt::format("element {} is {}, not within {:.2} of {}", i, values[i], allowed, wanted)};
  }
  return {};
}

double term_size(const Example& example) {
  return std::min(1.0, 64 / static_cast<double>(longest_input(example)));
}

double largest(const Array& array) {
  double size = 0;
  for (const double value : array.values) {
    if (std::isfinite(value)) size = std::max(size, std::abs(value));
  }
  return size;
}

Arrays finite_difference(const std::function<Arrays(const Arrays&)>& f, const Arrays& point,
                         const Arrays& direction) {
  // Far less than a sample's distance from any kink, and a power of two so that stepping is exact.
  constexpr double step = 0x1p-16;
  const auto change_over = [&](double distance) {
    return plus_multiple(f(plus_multiple(point, distance, direction)), -1,
                         f(plus_multiple(point, -distance, direction)));
  };
  // f' = (8 (f(x + h) - f(x - h)) - (f(x + 2h) - f(x - 2h))) / 12h + O(h^4)
  Arrays slope = plus_multiple(change_over(2 * step), -8, change_over(step));
  for (Array& array : slope) {
    for (double& value : array.values) value /= -12 * step;
  }
  return slope;
}

Outcome are_adjoint(const Array& gradient, const Array& direction, const Array& upstream,
                    const Array& slope) {
  if (gradient.shape != direction.shape || upstream.shape != slope.shape) return {"shapes differ"};
  const DotProduct reverse = dot(gradient, direction);
  const DotProduct forward = dot(upstream, slope);
  // Each slope is off by about 2^-53 / step, times the size of the value; these add in quadrature.
  const Real allowed = 1e-8 * std::max(Real{1}, std::sqrt(forward.squared_terms));
  if (std::abs(reverse.value - forward.value) <= allowed) return {};
  return {fmt::format("the gradient predicts a slope of {}, but finite differences give {}",
                      reverse.value, forward.value)};
}

}  // namespace gradus::test
