// Finds a pendulum's length and damping from its swing, by differentiating through an RK4 solver.
#include <fmt/core.h>

#include <gradus/nn.hpp>
#include <vector>

using namespace gradus;

namespace {

constexpr double gravity = 9.81, dt = 0.02;
constexpr int readings = 10, steps_per_reading = 10;

// The state is the angle and its rate. The parameters are the length and the damping.
Tensor rate_of_change(const Tensor& state, const Tensor& parameters) {
  const Tensor angle = state[0], rate = state[1];
  return stack({rate, -gravity / parameters[0] * sin(angle) - parameters[1] * rate});
}

Tensor until_next_reading(Tensor state, const Tensor& parameters) {
  for (int step = 0; step < steps_per_reading; ++step) {
    const Tensor k1 = rate_of_change(state, parameters);
    const Tensor k2 = rate_of_change(state + dt / 2 * k1, parameters);
    const Tensor k3 = rate_of_change(state + dt / 2 * k2, parameters);
    const Tensor k4 = rate_of_change(state + dt * k3, parameters);
    state = state + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4);
  }
  return state;
}

// The graph keeps one state for each reading. The backward sweep works out the steps between again.
Tensor angles(const Tensor& parameters) {
  const auto advance = checkpoint(until_next_reading);
  Tensor state = tensor({1, 0});
  std::vector<Tensor> seen;
  for (int i = 0; i < readings; ++i) {
    state = advance(state, parameters);
    seen.push_back(state[0]);
  }
  return stack(seen);
}

}  // namespace

int main() {
  set_default_dtype(f64);
  const Tensor truth = tensor({1.5, 0.3});
  const Tensor measured = angles(truth) + 0.002 * randn({readings});

  const Tensor guess = variable(tensor({1.0, 0.0}));
  const nn::Adam optimizer({guess}, {.lr = 0.05, .betas = {0.7, 0.999}});
  for (int step = 0; step <= 80; ++step) {
    optimizer.zero_grad();
    const Tensor loss = nn::mse_loss(angles(guess), measured);
    loss.backward();
    optimizer.step();
    if (step % 10 == 0) {
      fmt::print("step {:2}  loss {:.1e}  length {:.3f}  damping {:.3f}\n", step, loss.item(),
                 guess[0].item(), guess[1].item());
    }
  }
  fmt::print("truly                  length {:.3f}  damping {:.3f}\n", truth[0].item(),
             truth[1].item());
  return max(abs(guess - truth)) < 0.01 ? 0 : 1;
}
