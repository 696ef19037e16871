// Lesson 10. Initialisation: zeros never break symmetry, and the right scale is 1/√fan-in or He's.
#include "course.hpp"

namespace {

constexpr int units = 4, depth = 10, width = 128;

struct Run {
  Panel panel;
  Tensor weights;  // of the hidden units, at the end
  double loss;
};

Run fit_a_curve(const std::string& title, double spread) {
  const Tensor x = reshape(linspace(-3, 3, 30), {-1, 1}), t = exp(-square(x - 0.5));
  const nn::MLP model({1, units, 1}, nn::Sigmoid{});
  for (const Tensor& parameter : model.parameters()) nn::init::normal_(parameter, 0, spread);

  const Tensor weights = model.at<nn::Linear>(0).weight;
  const nn::SGD optimizer(model.parameters(), {.lr = 0.2, .momentum = 0.9});
  std::vector<Tensor> history;
  double loss = 0;
  for (int step = 0; step < 1500; ++step) {
    history.push_back(column(detach(weights), 0));
    loss = descend(optimizer, nn::mse_loss(model(x), t));
  }
  fmt::print("{:29} hidden weights {:7.4f}, loss {:.5f}\n", title, history.back(), loss);

  Panel panel({.title = title, .x = {"step"}, .y = {"hidden weight"}});
  for (int unit = 0; unit < units; ++unit) {
    panel.line(column(stack(history), unit), {.label = fmt::format("unit {}", unit + 1)});
  }
  return {panel, history.back(), loss};
}

// Sends a signal of size 1 through random layers, and returns its size at the end.
double follow_signal(Panel& panel, const nn::Module& activation, const std::string& label,
                     double spread) {
  Tensor a = randn({32, width});
  std::vector<double> sizes;
  for (int layer = 0; layer <= depth; ++layer) {
    sizes.push_back(sqrt(mean(square(a))).item());
    a = activation(matmul(a, spread * randn({width, width})));
  }
  fmt::print("{:5} with weights of spread {:14} ends at {:.1e}\n", activation.describe(), label,
             sizes.back());
  panel.line(sizes, {.label = label});
  return sizes.back();
}

Panel signal_panel(const std::string& title) {
  return Panel(
      {.title = title, .x = {"layer"}, .y = {.label = "size of activations", .log = true}});
}

}  // namespace

void lesson() {
  heading("Units that start alike get the same gradient, so they stay alike");
  const Run same = fit_a_curve("From zeros: four units as one", 0);
  const Run random = fit_a_curve("From random weights", 1);
  fmt::print("\n");
  claim(agree(same.weights, same.weights[0]) && abs(same.weights[0]).item() > 0.1,
        "from zeros the weights move, but all four units remain one unit");
  claim(random.loss < same.loss / 3, "from random weights they share the work, and fit better");
  plot::write_svg({same.panel, random.panel}, picture("10_symmetry.svg"));

  heading("A sum of n inputs has n times their variance, so weights should shrink like 1/√n");
  const double by_fan_in = 1 / std::sqrt(width), by_he = std::sqrt(2.0 / width);
  Panel tanhs = signal_panel("Through tanh layers");
  const double faded = follow_signal(tanhs, nn::Tanh{}, "0.01", 0.01);
  const double steady = follow_signal(tanhs, nn::Tanh{}, "1/√fan-in", by_fan_in);
  const double saturated = follow_signal(tanhs, nn::Tanh{}, "1", 1);
  fmt::print("\n");
  claim(faded < 1e-6, "with small weights the signal dies out");
  claim(saturated > 0.9, "with large weights it sticks at ±1, where tanh has no slope");
  claim(steady > 0.1 && steady < 0.5, "with 1/√fan-in it stays where tanh responds");

  heading("A ReLU drops half of the variance, and He's √(2/fan-in) puts it back");
  Panel relus = signal_panel("Through ReLU layers");
  follow_signal(relus, nn::ReLU{}, "0.01", 0.01);
  const double halved = follow_signal(relus, nn::ReLU{}, "1/√fan-in", by_fan_in);
  const double exploded = follow_signal(relus, nn::ReLU{}, "1", 1);
  const double kept = follow_signal(relus, nn::ReLU{}, "He", by_he);
  fmt::print("\n");
  claim(halved < 0.15, "with 1/√fan-in the signal now fades");
  claim(exploded > 1e6, "with large weights it explodes");
  claim(kept > 0.2 && kept < 5, "with He's scale it keeps its size");
  plot::write_svg({tanhs, relus}, picture("10_scale.svg"),
                  {.title = "The signal, by the spread of the weights"});
}
