// Lesson 3. The threshold neuron and the perceptron rule: AND, OR and NOT work, and XOR cannot.
#include "course.hpp"

namespace {

struct Perceptron {
  Tensor w, b;
  std::vector<int> mistakes{};  // in each pass over the examples
  bool stuck = false;  // the last pass made mistakes, yet ended on the weights it began with

  [[nodiscard]] Tensor operator()(const Tensor& x) const { return (matmul(x, w) + b > 0).to(f64); }
};

// The rule: after a mistake, move the weights toward the input if the neuron should have fired,
// and away from it if not.
Perceptron learn(std::string_view name, const Tensor& x, const Tensor& t) {
  // Steps are whole numbers, so with half a unit of bias no input lies on the boundary.
  Perceptron neuron{zeros({x.shape()[1]}), tensor(0.5)};
  for (int pass = 0; pass < 9; ++pass) {
    const Perceptron before = neuron;
    int mistakes = 0;
    for (int i = 0; i < t.numel(); ++i) {
      const Tensor error = t[i] - neuron(x[i]);
      neuron.w += error * x[i];
      neuron.b += error;
      if (error != 0) ++mistakes;
    }
    neuron.mistakes.push_back(mistakes);
    neuron.stuck = mistakes > 0 && agree(neuron.w, before.w) && agree(neuron.b, before.b);
  }
  fmt::print("{:3}  w = {:g}, b = {:g}; mistakes in each pass: {}\n", name, neuron.w, neuron.b,
             fmt::join(neuron.mistakes, " "));
  return neuron;
}

Panel show(const std::string& title, const Perceptron& neuron, const Tensor& x, const Tensor& t) {
  const plot::Range range = {-0.5, 1.5};
  Panel panel({.title = title,
               .x = {.label = "x₁", .range = range},
               .y = {.label = "x₂", .range = range},
               .square = true});
  draw_boundary(panel, neuron.w, neuron.b);
  draw_classes(panel, x, t);
  return panel;
}

}  // namespace

void lesson() {
  const Tensor x = tensor({{0, 0}, {0, 1}, {1, 0}, {1, 1}}), bit = tensor({{0}, {1}});
  const Tensor both = tensor({0, 0, 0, 1}), either = tensor({0, 1, 1, 1});
  const Tensor just_one = tensor({0, 1, 1, 0}), opposite = tensor({1, 0});

  heading("A threshold neuron fires when w · x + b > 0");
  const Perceptron and_gate = learn("AND", x, both), or_gate = learn("OR", x, either);
  const Perceptron not_gate = learn("NOT", bit, opposite), xor_gate = learn("XOR", x, just_one);
  fmt::print("\n");
  claim(agree(and_gate(x), both), "the rule learns AND");
  claim(agree(or_gate(x), either), "the rule learns OR");
  claim(agree(not_gate(bit), opposite), "the rule learns NOT");
  claim(xor_gate.stuck, "on XOR it goes round in a circle, making mistakes for ever");

  heading("No weights can do XOR");
  // Both sides are w₁ + w₂ + 2b. XOR needs the left side positive and the right side not.
  const Tensor z = matmul(x, randn({2, 1000})) + randn({1000});
  claim(agree(z[1] + z[2], z[0] + z[3]), "z(0,1) + z(1,0) = z(0,0) + z(1,1), whatever the weights");

  heading("Without the threshold, the best linear fit gives up");
  const nn::Linear line(2, 1);
  const nn::SGD optimizer(line.parameters(), {.lr = 0.5});
  const auto fit = [&] { return column(line(x), 0); };
  for (int step = 0; step < 300; ++step) descend(optimizer, nn::mse_loss(fit(), just_one));
  fmt::print("outputs {:.4f}\n\n", fit());
  claim(agree(fit(), 0.5), "it answers 0.5 to all four inputs");

  Panel mistakes({.title = "Mistakes in each pass", .x = {"pass"}, .square = true});
  mistakes.line(and_gate.mistakes, {.label = "AND"})
      .line(or_gate.mistakes, {.label = "OR"})
      .line(xor_gate.mistakes, {.label = "XOR"});
  plot::write_svg({show("AND", and_gate, x, both), show("OR", or_gate, x, either),
                   show("XOR: no line will do", xor_gate, x, just_one), mistakes},
                  picture("03_perceptron.svg"), {.columns = 4});
}
