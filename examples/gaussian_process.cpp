// Gaussian-process regression, with its hyperparameters chosen by the marginal likelihood.
#include <fmt/core.h>

#include <cmath>
#include <gradus/nn.hpp>

using namespace gradus;

int main() {
  set_default_dtype(f64);
  constexpr int n = 60;
  constexpr double true_noise = 0.1;
  const auto truth = [](const Tensor& x) { return sin(2 * x) + x / 2; };
  const Tensor x = 6 * rand({n});
  const Tensor y = truth(x) + true_noise * randn({n});

  // Their logarithms are learned, so that they stay positive.
  const Tensor log_length = variable(0.0), log_height = variable(0.0), log_noise = variable(0.0);
  const auto kernel = [&](const Tensor& a, const Tensor& b) {
    return exp(2 * log_height - square((unsqueeze(a, 1) - b) / exp(log_length)) / 2);
  };
  const auto covariance = [&] { return kernel(x, x) + exp(2 * log_noise) * eye(n); };

  const nn::Adam optimizer({log_length, log_height, log_noise}, {.lr = 0.1});
  for (int step = 0; step <= 150; ++step) {
    // With K = L Lᵀ, -log p(y) = |L⁻¹ y|² / 2 + Σ log Lᵢᵢ, and a constant.
    const Tensor l = linalg::cholesky(covariance());
    const Tensor loss = sum(square(linalg::solve_triangular(l, y, {}))) / 2 + sum(log(diag(l)));
    optimizer.zero_grad();
    loss.backward();
    optimizer.step();
    if (step % 30 == 0) fmt::print("step {:3}  -log likelihood {:8.3f}\n", step, loss.item());
  }

  const Tensor grid = linspace(0.2, 5.8, 200);
  const Tensor prediction = matmul(kernel(grid, x), linalg::solve(covariance(), y));
  const double error = sqrt(mean(square(prediction - truth(grid)))).item();
  const double noise = exp(log_noise).item();
  fmt::print("length {:.2f}, noise {:.3f} (truly {})\n", exp(log_length).item(), noise, true_noise);
  fmt::print("the prediction is off by {:.3f}, in root mean square\n", error);

  // It finds the level of the noise, and predicts better than the data were measured.
  return std::abs(noise / true_noise - 1) < 0.25 && error < true_noise ? 0 : 1;
}
