// Lesson 6. A forward pass layer by layer, and backpropagation by hand with the δ recursion.
#include "course.hpp"

void lesson() {
  constexpr int depth = 3;
  const std::vector<nn::Linear> layers = {nn::Linear(2, 3), nn::Linear(3, 3), nn::Linear(3, 2)};
  nn::Sequential network;
  for (const nn::Linear& layer : layers) {
    network.push_back(layer);
    network.push_back(nn::Sigmoid{});
  }
  const Tensor x = tensor({1.0, -2.0}).named("x"), t = tensor({1, 0}).named("t");

  heading("Forward: z = W a + b, then a = sigmoid(z)");
  std::vector<Tensor> a = {x}, z = {Tensor()};  // both count the layers from 1
  fmt::print("a0 = {:7.4f}\n", x);
  for (int l = 1; l <= depth; ++l) {
    const nn::Linear& layer = layers[l - 1];
    z.push_back((matmul(layer.weight, a[l - 1]) + layer.bias).named(fmt::format("z{}", l)));
    a.push_back(sigmoid(z[l]).named(fmt::format("a{}", l)));
    fmt::print("z{0} = {1:7.4f}\na{0} = {2:7.4f}\n", l, z[l], a[l]);
  }
  const Tensor loss = (sum(square(a[depth] - t)) / 2).named("L");
  fmt::print("L = |a{} − t|² / 2 = {:.4f}\n\n", depth, loss);
  claim(agree(a[depth], network(x)), "that is what the network computes");
  nn::write_svg(network, picture("06_network.svg"));

  heading("Backward: δ = dL/dz, from the last layer to the first");
  const auto sigmoid_slope = [&](int l) { return a[l] * (1 - a[l]); };
  std::vector<Tensor> delta(depth + 1);
  delta[depth] = (a[depth] - t) * sigmoid_slope(depth);
  fmt::print("δ{0} = (a{0} − t) ⊙ σ′(z{0}) = {1:9.6f}\n", depth, delta[depth]);
  for (int l = depth - 1; l >= 1; --l) {
    // The same weights carry the signal forward and, transposed, the error back.
    delta[l] = matmul(transpose(layers[l].weight), delta[l + 1]) * sigmoid_slope(l);
    fmt::print("δ{0} = (W{1}ᵀ δ{1}) ⊙ σ′(z{0}) = {2:9.6f}\n", l, l + 1, delta[l]);
  }

  heading("A weight's gradient is the δ at its end times the activation at its start");
  loss.backward();
  fmt::print("dL/dW1 by hand\n{:9.6f}\nand from backward()\n{:9.6f}\n\n", outer(delta[1], a[0]),
             layers[0].weight.grad());
  for (int l = 1; l <= depth; ++l) {
    const nn::Linear& layer = layers[l - 1];
    claim(agree(z[l].grad(), delta[l]) && agree(layer.bias.grad(), delta[l]) &&
              agree(layer.weight.grad(), outer(delta[l], a[l - 1])),
          fmt::format("the engine has dL/dz{0} = dL/db{0} = δ{0}, and dL/dW{0} = δ{0} a{1}ᵀ", l,
                      l - 1));
  }
  explain(loss).write_html(picture("06_steps.html"));
}
