// A user's program that links both libraries and what they depend on: it fits a line.
#include <gradus/io.hpp>
#include <gradus/nn.hpp>

using namespace gradus;

int main(int argument_count, char** arguments) {
  // Reading a file is what needs zlib at link time.
  const Tensor points = argument_count > 1 ? load_idx(arguments[1]).to(f32) : linspace(-1, 1, 20);
  const Tensor x = reshape(points, {-1, 1});
  const nn::Linear line(1, 1);
  nn::SGD descent(line.parameters(), {.lr = 0.3});
  Tensor loss;
  for (int step = 0; step < 100; ++step) {
    descent.zero_grad();
    loss = nn::mse_loss(line(x), 2 * x + 1);
    loss.backward();
    descent.step();
  }
  fmt::print("loss {}\n", loss);
  return loss < 1e-6 ? 0 : 1;
}
