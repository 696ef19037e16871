// Lesson 9. Activations, saturation and vanishing gradients.
#include "course.hpp"

namespace {

constexpr int depth = 12, width = 100;

struct Activation {
  std::string name;
  Tensor (*function)(const Tensor&, Location);
  double gain;  // on the weights; a ReLU needs √2, since it passes only half of its inputs

  [[nodiscard]] Tensor operator()(const Tensor& z) const {
    return function(z, Location::current());
  }
};

Tensor slope(const Activation& activation, const Tensor& at) {
  const Tensor z = variable(at);
  return grad(sum(activation(z)), z);
}

// The length of dL/dz in each layer of a deep network, as a fraction of that in the last.
Tensor gradient_by_layer(const Activation& activation) {
  std::vector<Tensor> z;
  Tensor a = randn({32, width});
  for (int layer = 0; layer < depth; ++layer) {
    const Tensor weight = variable(activation.gain * randn({width, width}) / std::sqrt(width));
    z.push_back(matmul(a, weight));
    a = activation(z.back());
  }
  std::vector<Tensor> lengths;
  for (const Tensor& delta : grad(sum(a * randn(a.shape())), z)) lengths.push_back(norm(delta));
  return stack(lengths) / lengths.back();
}

}  // namespace

void lesson() {
  const Activation logistic{"sigmoid", sigmoid, 1}, hyperbolic{"tanh", tanh, 1};
  const Activation rectifier{"ReLU", relu, std::sqrt(2.0)};
  const Tensor z = linspace(-5, 5, 401), far = tensor({-8, 8});
  Panel values({.title = "Activations", .x = {"z"}, .y = {.range = {{-1.2, 2.2}}}});
  Panel slopes({.title = "Their slopes", .x = {"z"}});
  Panel gradients({.title = "The gradient on its way back",
                   .x = {"layer"},
                   .y = {.label = "|δ|, relative to the last layer", .log = true}});

  heading("A unit that is saturated has no slope, and passes no gradient");
  for (const Activation& activation : {logistic, hyperbolic, rectifier}) {
    fmt::print("{:8} slope at most {:.2f}; at z = −8 and 8: {:.1e}\n", activation.name,
               max(slope(activation, z)), slope(activation, far));
    values.line(z, activation(z), {.label = activation.name});
    slopes.line(z, slope(activation, z), {.label = activation.name});
  }
  fmt::print("\n");
  claim(agree(max(slope(logistic, z)), 0.25), "the sigmoid's slope is never above 1/4");
  claim(max(maximum(slope(logistic, far), slope(hyperbolic, far))).item() < 1e-3,
        "sigmoid and tanh are flat at both ends");
  claim(agree(slope(rectifier, far), tensor({0, 1})), "a ReLU is flat only where it is off");

  heading("Each layer multiplies the gradient by a slope, and small factors compound");
  const auto reaching_layer_one = [&](const Activation& activation) {
    const Tensor lengths = gradient_by_layer(activation);
    gradients.line(arange(1, depth + 1), lengths, {.label = activation.name});
    fmt::print("{:8} layer 1 gets {:.1e} of the gradient in layer {}\n", activation.name,
               lengths[0], depth);
    return lengths[0].item();
  };
  const double through_sigmoids = reaching_layer_one(logistic);
  const double through_tanhs = reaching_layer_one(hyperbolic);
  const double through_relus = reaching_layer_one(rectifier);
  fmt::print("\n");
  claim(through_sigmoids < 1e-6, "through sigmoids, less than a millionth arrives");
  claim(through_tanhs > 0.1, "through tanh, whose slope is 1 near zero, more than a tenth does");
  claim(through_relus > 0.3 && through_relus < 3, "through ReLUs, it keeps its size");
  plot::write_svg({values, slopes, gradients}, picture("09_activations.svg"));
}
