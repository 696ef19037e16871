// An op around plain C++ code, Lambert's W function, with a rule of its own and a check of it.
#include <fmt/core.h>

#include <cmath>
#include <gradus/autograd.hpp>
#include <vector>

using namespace gradus;

namespace {

// The w with w exp(w) = x, for x ≥ 0, by Newton's method. It knows nothing of Gradus.
double solve_for_w(double x) {
  double w = std::log1p(x);
  for (int step = 0; step < 20; ++step) w -= (w - x * std::exp(-w)) / (1 + w);
  return w;
}

Tensor forward(const Tensor& x) {
  std::vector<double> values = x.to_vector<double>();
  for (double& value : values) value = solve_for_w(value);
  return from_span(values, x.shape()).to(x.dtype());
}

// Differentiate the equation, and not the iteration: (1 + w) exp(w) dw = dx.
Tensor backward(const Tensor& upstream, const Tensor& w, const Tensor& /*x*/) {
  return upstream * exp(-w) / (1 + w);
}

Tensor mistaken_backward(const Tensor& upstream, const Tensor& w, const Tensor& /*x*/) {
  return upstream * exp(-w);
}

}  // namespace

int main() {
  const auto lambert_w = custom_op("lambert_w", forward, backward);
  const Tensor x = tensor({0.1, 1.0, 10.0, 100.0}, f64);
  fmt::print("W({}) = {}\n\n", x, lambert_w(x));

  // The rule is written in Tensor ops, so second derivatives come with it.
  const GradcheckReport right = gradgradcheck(lambert_w, x);
  const auto mistaken_w = custom_op("mistaken_w", forward, mistaken_backward);
  const GradcheckReport wrong = gradcheck([&](const Tensor& t) { return mistaken_w(t); }, x);
  fmt::print("The right rule:\n{}\n\nA rule that forgets a factor:\n{}\n", right, wrong);
  return right.ok() && wrong.op_at_fault == "mistaken_w" ? 0 : 1;
}
