// Lesson 5. What the weights and the bias do to a neuron's decision boundary.
#include "course.hpp"

namespace {

struct Neuron {
  Tensor w, b;

  [[nodiscard]] Tensor operator()(const Tensor& x) const { return sigmoid(matmul(x, w) + b); }
};

// Where the output passes 0.5, and how, measured from the outputs alone.
struct Boundary {
  Tensor normal;     // the direction in which the output rises
  Tensor distance;   // from the origin, in that direction
  Tensor steepness;  // of the output, on the boundary
};

Boundary measure(std::string_view name, const Neuron& neuron) {
  const auto slope_at = [&](const Tensor& point) {
    const Tensor x = variable(point);
    return detach(grad(neuron(x), x));
  };
  const Tensor uphill = slope_at(zeros({2})), normal = uphill / norm(uphill);

  double below = -10, above = 10;
  for (int halving = 0; halving < 60; ++halving) {
    const double middle = (below + above) / 2;
    (neuron(middle * normal) < 0.5 ? below : above) = middle;
  }
  const Tensor steepness = norm(slope_at(below * normal));
  fmt::print("{:8} w = {:5.2f}, b = {:5.2f}:  normal {:5.2f}, distance {:.2f}, steepness {:.2f}\n",
             name, neuron.w, neuron.b, normal, below, steepness);
  return {normal, tensor(below), steepness};
}

Panel show(const std::string& title, const Neuron& neuron, const Boundary& boundary) {
  const plot::Range range = {-3, 3};
  Panel panel = map_of(
      neuron,
      {.title = title, .x = {.label = "x₁", .range = range}, .y = {.label = "x₂", .range = range}},
      {.label = "output", .range = {{0, 1}}, .center = 0.5});
  draw_boundary(panel, neuron.w, neuron.b);
  const Tensor foot = boundary.distance * boundary.normal;
  const Tensor arrow = stack({foot, foot + boundary.normal});
  const std::string label =
      fmt::format("w = ({:g}, {:g}), b = {:g}", neuron.w[0], neuron.w[1], neuron.b);
  return panel.line(column(arrow, 0), column(arrow, 1),
                    {.label = label, .color = Color::black, .dashed = true});
}

}  // namespace

void lesson() {
  heading("y = sigmoid(w · x + b) is 0.5 on the line w · x + b = 0");
  const Neuron first{tensor({1.2, 0.9}), tensor(-0.6)};
  const Neuron turned{tensor({-0.9, 1.2}), first.b};
  const Neuron shifted{first.w, tensor(-2.4)};
  const Neuron scaled{5 * first.w, 5 * first.b};
  const Boundary line = measure("first", first), turned_line = measure("turned", turned);
  const Boundary shifted_line = measure("shifted", shifted),
                 scaled_line = measure("scaled", scaled);
  fmt::print("\n");

  claim(agree(line.normal, first.w / norm(first.w)), "w stands at a right angle to the boundary");
  claim(agree(line.distance, -first.b / norm(first.w)), "the boundary is −b / |w| from the origin");
  claim(agree(line.steepness, norm(first.w) / 4), "the output crosses it with slope |w| / 4");
  claim(agree(matmul(line.normal, turned_line.normal), 0),
        "a quarter turn of w gives the boundary a quarter turn");
  claim(agree(shifted_line.normal, line.normal) && agree(shifted_line.distance, 4 * line.distance),
        "four times the bias moves it four times as far out, without turning it");
  claim(agree(scaled_line.distance, line.distance) &&
            agree(scaled_line.steepness, 5 * line.steepness),
        "five times both w and b leaves it in place, and makes the step five times as steep");

  plot::write_svg({show("A neuron", first, line), show("Turn w: it turns", turned, turned_line),
                   show("Change b: it slides", shifted, shifted_line),
                   show("Scale both: it sharpens", scaled, scaled_line)},
                  picture("05_boundary.svg"), {.columns = 2});
}
