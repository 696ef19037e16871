// Learns exclusive or, the smallest problem that needs a hidden layer.
#include <fmt/core.h>

#include <gradus/nn.hpp>

using namespace gradus;

int main() {
  const Tensor x = tensor({{0, 0}, {0, 1}, {1, 0}, {1, 1}});
  const Tensor y = tensor({{0}, {1}, {1}, {0}});

  const nn::MLP model({2, 8, 1}, nn::Tanh{});
  const nn::Adam optimizer(model.parameters(), {.lr = 0.02});
  for (int step = 0; step <= 500; ++step) {
    optimizer.zero_grad();
    const Tensor loss = nn::binary_cross_entropy_with_logits(model(x), y);
    loss.backward();
    optimizer.step();
    if (step % 100 == 0) fmt::print("step {:3}  loss {:.4f}\n", step, loss.item());
  }

  const Tensor p = sigmoid(model(x));
  for (int row = 0; row < 4; ++row) {
    fmt::print("{} xor {} = {:.3f}\n", x[row][0].item(), x[row][1].item(), p[row].item());
  }
}
