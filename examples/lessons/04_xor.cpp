// Lesson 4. XOR in closed form with two ReLUs, and the hidden space in which a line separates it.
#include "course.hpp"

void lesson() {
  const Tensor x = tensor({{0, 0}, {0, 1}, {1, 0}, {1, 1}}), t = tensor({0, 1, 1, 0});

  heading("h₁ = relu(x₁ + x₂), h₂ = relu(x₁ + x₂ − 1), y = h₁ − 2 h₂");
  const nn::Linear hidden(2, 2), output(2, 1);
  hidden.weight.assign(tensor({{1, 1}, {1, 1}}));
  hidden.bias.assign(tensor({0, -1}));
  output.weight.assign(tensor({{1, -2}}));
  output.bias.assign(0);
  const nn::Sequential network(hidden, nn::ReLU{}, output);

  const Tensor h = relu(hidden(x)), y = column(network(x), 0);
  for (int i = 0; i < 4; ++i) fmt::print("x = {:g}   h = {:g}   y = {:g}\n", x[i], h[i], y[i]);
  fmt::print("\n");
  claim(agree(y, t), "the network is XOR exactly, with no training");
  nn::write_svg(network, picture("04_network.svg"), {.title = "XOR with two ReLUs"});

  heading("The hidden layer moves the points until a line can part them");
  claim(agree(h[1], h[2]), "the two inputs with target 1 land on one hidden point");
  claim(agree(y > 0.5, t), "the line h₁ − 2 h₂ = 0.5 has the targets 1 on one side");

  const plot::Range inputs = {-0.3, 1.3};
  const plot::HeatMapOptions shading = {.label = "y", .range = {{-1.5, 2.5}}, .center = 0.5};
  Panel before = map_of(network,
                        {.title = "Input space: two lines",
                         .x = {.label = "x₁", .range = inputs},
                         .y = {.label = "x₂", .range = inputs}},
                        shading);
  // y = 0.5 where x₁ + x₂ is 0.5, on the way up, and 1.5, on the way down.
  for (const double total : {0.5, 1.5}) draw_boundary(before, ones({2}), tensor(-total));
  draw_classes(before, x, t);

  Panel after = map_of(output,
                       {.title = "Hidden space: one line",
                        .x = {.label = "h₁", .range = {{-0.5, 2.5}}},
                        .y = {.label = "h₂", .range = {{-1, 2}}}},
                       shading);
  draw_boundary(after, output.weight[0], output.bias - 0.5);
  draw_classes(after, h, t);
  after.note(0, 0, "(0, 0)").note(1.3, -0.5, "(0, 1) and (1, 0)").note(2, 1, "(1, 1)");
  plot::write_svg({before, after}, picture("04_hidden_space.svg"));

  heading("Without the ReLU, two layers are only one");
  const Tensor w = matmul(output.weight, hidden.weight), b = output(hidden.bias);
  claim(agree(output(hidden(x)), matmul(x, transpose(w)) + b),
        fmt::format("they equal a single layer with w = {:g} and b = {:g}", w[0], b[0]));
}
