// Newton's method on Rosenbrock's valley, with the gradient and the Hessian from transforms.
#include <fmt/core.h>

#include <gradus/autograd.hpp>

using namespace gradus;

namespace {

// Its minimum is 0, at (1, 1).
Tensor rosenbrock(const Tensor& p) { return square(1 - p[0]) + 100 * square(p[1] - square(p[0])); }

}  // namespace

int main() {
  Tensor p = tensor({-1.2, 1.0}, f64);
  for (int step = 1; step <= 7; ++step) {
    // Go to the minimum of the parabola that has the same slope and curvature.
    p = p - linalg::solve(hessian(rosenbrock)(p), grad(rosenbrock)(p));
    fmt::print("step {}  p = {:9.6f}  distance to the minimum {:.1e}\n", step, p,
               norm(p - 1).item());
  }
  return norm(p - 1) < 1e-12 ? 0 : 1;
}
