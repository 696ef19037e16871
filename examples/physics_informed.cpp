// A network that solves u'' + u' + 4.25 u = 0, u(0) = 1, u'(0) = 0 from the equation alone.
#include <fmt/core.h>

#include <gradus/nn.hpp>

using namespace gradus;

int main() {
  const nn::MLP network({1, 24, 24, 1}, nn::Tanh{});
  // This form meets both initial conditions, whatever the network does.
  const auto u = [&](const Tensor& t) { return 1 + square(t) * network(t); };

  constexpr int steps = 6000;
  const nn::Adam optimizer(network.parameters());
  for (int step = 0; step <= steps; ++step) {
    // Each row of u depends on its own t alone, so the gradient of the sum is u' at every t.
    const Tensor t = variable(unsqueeze(linspace(0, 3, 32), 1));
    const Tensor position = u(t);
    const Tensor velocity = grad(sum(position), t);
    const Tensor acceleration = grad(sum(velocity), t);
    const Tensor loss = mean(square(acceleration + velocity + 4.25 * position));

    optimizer.set_lr(0.01 * (1 - 0.99 * step / steps));
    optimizer.zero_grad();
    loss.backward();
    optimizer.step();
    if (step % 1000 == 0) fmt::print("step {:4}  squared residual {:.1e}\n", step, loss.item());
  }

  const Tensor t = unsqueeze(linspace(0, 3, 301), 1);
  const Tensor exact = exp(-t / 2) * (cos(2 * t) + sin(2 * t) / 4);
  const double error = max(abs(u(t) - exact)).item();
  fmt::print("largest error against the exact solution: {:.1e}\n", error);
  return error < 0.01 ? 0 : 1;
}
