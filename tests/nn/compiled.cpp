// A model and its optimizer under compile, against the same steps run eagerly.
#include <gradus/nn.hpp>

#include "support/check.hpp"

namespace gradus::test {
namespace {

struct Moody : nn::Module {
  nn::Linear layer = child("layer", nn::Linear(5, 1));
  Tensor forward(const Tensor& x) const override {
    return sigmoid(is_training() ? layer(x) : 2 * layer(x));
  }
};

TEST_CASE("compiled steps follow the mode, the rate, freezing and the dtype, as eager ones do") {
  const auto history = [](bool compiled) {
    manual_seed(2);
    const Moody model;
    const nn::Adam optimizer(model.parameters(), {.lr = 0.1});
    const auto step = [&](const Tensor& x) {
      optimizer.zero_grad();
      Tensor loss = nn::binary_cross_entropy(model(x), slice(x, 1, 0, 1) > 0);
      loss.backward();
      optimizer.step();
      return loss;
    };
    const auto fast = compile(step);
    std::vector<Tensor> losses;
    for (int i = 0; i < 30; ++i) {
      model.train(i % 7 != 3);
      model.layer.bias.requires_grad(i % 5 != 2);
      if (i == 20) model.to(f64);
      optimizer.set_lr(0.1 / (1 + i));
      const Tensor x = randn({8, 5});
      losses.push_back(detach(compiled && i % 4 != 3 ? fast(x) : step(x)));
    }
    return stack(losses);
  };
  CHECK(near(history(true), history(false), 1e-6));
}

}  // namespace
}  // namespace gradus::test
