// Lesson 11. Universal approximation; linear regions and generalisation by depth.
#include <algorithm>
#include <numbers>

#include "course.hpp"

namespace {

// Each row less the one before it.
Tensor differences(const Tensor& t) { return slice(t, 0, 1, t.shape()[0]) - slice(t, 0, 0, -1); }

// One hidden layer that joins f's values at evenly spaced knots in [0, 1]. Each ReLU switches on
// at a knot, and its output weight is the change of slope there.
nn::MLP interpolate(const std::function<Tensor(const Tensor&)>& f, int units) {
  const Tensor knots = linspace(0, 1, units + 1), heights = f(knots);
  const Tensor slopes = differences(heights) / differences(knots);
  const Tensor bends = differences(cat({zeros({1}), slopes}));
  const nn::MLP model({1, units, 1});
  model.at<nn::Linear>(0).weight.assign(1);
  model.at<nn::Linear>(0).bias.assign(-slice(knots, 0, 0, -1));
  model.at<nn::Linear>(2).weight.assign(reshape(bends, {1, units}));
  model.at<nn::Linear>(2).bias.assign(heights[0]);
  return model;
}

void universal_approximation(const Tensor& x) {
  heading("One hidden layer can follow any continuous curve, given enough units");
  const auto f = [](const Tensor& at) { return sin(10 * at) * exp(-at); };
  const auto error = [&](int units) { return max(abs(interpolate(f, units)(x) - f(x))).item(); };
  for (const int units : {4, 16, 64, 256}) {
    fmt::print("{:3} units: largest error {:.5f}\n", units, error(units));
  }
  fmt::print("\n");
  claim(error(64) < error(16) / 10 && error(256) < error(64) / 10,
        "four times the units give less than a tenth of the error");

  Panel panel({.title = "More units, closer fit", .x = {"x"}});
  panel.line(x, interpolate(f, 4)(x), {.label = "4 units"})
      .line(x, interpolate(f, 16)(x), {.label = "16 units"})
      .line(x, f(x), {.label = "target", .color = Color::black, .dashed = true});
  plot::write_svg({panel}, picture("11_approximation.svg"));
}

// Each layer of two ReLUs folds [0, 1] in half: fold(s) = 2 relu(s) − 4 relu(s − 1/2).
nn::MLP sawtooth(int folds) {
  std::vector<std::int64_t> widths(folds + 2, 2);
  widths.front() = widths.back() = 1;
  const nn::MLP model(widths);
  for (int fold = 0; fold <= folds; ++fold) {
    const auto& layer = model.at<nn::Linear>(2 * fold);
    layer.weight.assign(ones(layer.weight.shape()) * (fold == 0 ? tensor(1) : tensor({2, -4})));
    layer.bias.assign(fold == folds ? tensor(0) : tensor({0, -0.5}));
  }
  return model;
}

// The pieces on which the model is linear are told apart by their slopes.
int count_regions(const nn::Module& model, const Tensor& at) {
  const Tensor x = variable(at), slope = grad(sum(model(x)), x);
  return 1 + static_cast<int>(sum(abs(differences(slope)) > 1e-6).item());
}

void linear_regions(const Tensor& x) {
  heading("A unit adds one linear region, but a layer can double them");
  fmt::print("parameters  regions when deep  regions when shallow\n");
  bool as_counted = true;
  for (const int folds : {2, 4, 6, 8}) {
    const nn::MLP deep = sawtooth(folds);
    const nn::MLP shallow = interpolate([](const Tensor& at) { return square(at); }, 2 * folds);
    const int many = count_regions(deep, x), few = count_regions(shallow, x);
    fmt::print("{:10}  {:17}  {:20}\n", deep.parameter_count(), many, few);
    as_counted &= deep.parameter_count() == shallow.parameter_count() && many == 1 << folds &&
                  few == 2 * folds;
  }
  fmt::print("\n");
  claim(as_counted, "with equally many parameters, k layers of 2 make 2^k regions and 1 layer 2k");

  const auto wave = [](const Tensor& at) { return square(sin(4 * std::numbers::pi * at)); };
  const auto show = [&](std::string_view layers, const nn::Module& model) {
    Panel panel({.title = fmt::format("{}: {} parameters, {} regions", layers,
                                      model.parameter_count(), count_regions(model, x)),
                 .x = {"x"}});
    return panel.line(x, model(x));
  };
  plot::write_svg({show("1 layer of 8", interpolate(wave, 8)), show("4 layers of 2", sawtooth(4))},
                  picture("11_regions.svg"));
}

// 1 on a ring around the origin, and 0 away from it: a function of a function of the point.
Tensor ring(const Tensor& points) { return sigmoid(20 * (0.2 - abs(norm(points, 1, true) - 0.6))); }

double ring_error(const nn::Module& model, const Tensor& x) {
  return nn::mse_loss(model(x), ring(x)).item();
}

nn::MLP train(const std::vector<std::int64_t>& widths, const Tensor& x) {
  constexpr int epochs = 80;
  const nn::MLP model(widths);
  for (int i = 0; i < model.size(); i += 2)
    nn::init::kaiming_normal_(model.at<nn::Linear>(i).weight);
  const nn::Adam optimizer(model.parameters());
  const nn::DataLoader batches(x, ring(x), {.batch_size = 32, .shuffle = true});
  for (int epoch = 0; epoch < epochs; ++epoch) {
    optimizer.set_lr(0.02 * (epochs - epoch) / epochs);
    for (const auto& [points, t] : batches) descend(optimizer, nn::mse_loss(model(points), t));
  }
  return model;
}

// A run can stick in a poor minimum. The training points alone choose among the three.
nn::MLP best_of_three(const std::vector<std::int64_t>& widths, const Tensor& x) {
  return std::ranges::min({train(widths, x), train(widths, x), train(widths, x)}, {},
                          [&](const nn::MLP& model) { return ring_error(model, x); });
}

Panel show_plane(const std::string& title, const std::function<Tensor(const Tensor&)>& f) {
  const plot::Range range = {-1, 1};
  return map_of(f, {.title = title, .x = {.range = range}, .y = {.range = range}},
                {.range = {{0, 1}}, .levels = 12});
}

void generalisation() {
  heading("Where the target is built in stages, depth makes more of the same data");
  const Tensor seen = 2 * rand({320, 2}) - 1, unseen = 2 * rand({1000, 2}) - 1;
  const nn::MLP shallow = best_of_three({2, 152, 1}, seen);
  const nn::MLP deep = best_of_three({2, 16, 16, 16, 1}, seen);
  const auto test_error = [&](std::string_view name, const nn::Module& model) {
    fmt::print("{}: {} parameters, error {:.4f} on its training points and {:.4f} on new ones\n",
               name, model.parameter_count(), ring_error(model, seen), ring_error(model, unseen));
    return ring_error(model, unseen);
  };
  const double shallow_error = test_error("1 layer of 152", shallow);
  const double deep_error = test_error("3 layers of 16", deep);
  fmt::print("\n");
  claim(deep.parameter_count() == shallow.parameter_count() && deep_error < shallow_error / 2,
        "with equal parameters, data and steps, the deep network has under half the error");
  plot::write_svg({show_plane("The target", ring), show_plane("1 layer of 152", shallow),
                   show_plane("3 layers of 16", deep)},
                  picture("11_generalisation.svg"));
}

}  // namespace

void lesson() {
  // The midpoints of 1024 cells, so that no x is on a kink.
  const Tensor x = reshape((arange(1024) + 0.5) / 1024, {-1, 1});
  universal_approximation(x);
  linear_regions(x);
  generalisation();
}
