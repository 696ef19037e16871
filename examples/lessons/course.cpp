// Runs one lesson, and fails if one of its claims does. Usage: LESSON [SEED]
#include "course.hpp"

#include <utility>

bool agree(const Operand& a, const Operand& b) { return max(abs(a - b)).item() < 1e-10; }

void draw_graph(const Tensor& y, std::string_view name) {
  try {
    render(y, picture(fmt::format("{}.svg", name)));
  } catch (const Error& error) {
    fmt::print("That picture is skipped. {}\n", error.what());
    write_dot(y, picture(fmt::format("{}.dot", name)));
  }
}

Tensor column(const Tensor& matrix, int index) { return transpose(matrix)[index]; }

Panel map_of(const std::function<Tensor(const Tensor&)>& f, plot::PanelOptions options,
             plot::HeatMapOptions shading) {
  constexpr int side = 140;
  const auto across = options.x.range.value_or(plot::Range{});
  const auto up = options.y.range.value_or(plot::Range{});
  const Tensor x = zeros({side, 1}) + linspace(across.low, across.high, side);
  const Tensor y = reshape(linspace(up.low, up.high, side), {side, 1}) + zeros({side});
  const NoGrad no_grad;
  const Tensor values = f(reshape(stack({x, y}, -1), {-1, 2}));

  options.square = true;
  shading.x = across;
  shading.y = up;
  Panel panel(std::move(options));
  return panel.heat_map(reshape(values, {side, side}), std::move(shading));
}

void draw_boundary(Panel& panel, const Tensor& w, const Tensor& b) {
  // From its point nearest to the origin, the line runs both ways at a right angle to w.
  const Tensor nearest = -b * w / sum(square(w));
  const Tensor along = 10 * stack({-w[1], w[0]}) / norm(w);
  const Tensor ends = stack({nearest - along, nearest + along});
  panel.line(column(ends, 0), column(ends, 1), {.color = Color::black});
}

void draw_classes(Panel& panel, const Tensor& points, const Tensor& targets) {
  for (const auto& [target, color] : {std::pair(0, Color::orange), std::pair(1, Color::blue)}) {
    // A scatter leaves out the points that are NaN.
    const Tensor x = where(targets == target, column(points, 0), std::nan(""));
    panel.scatter(x, column(points, 1),
                  {.label = fmt::format("target {}", target), .color = color});
  }
}

double descend(const nn::Optimizer& optimizer, const Tensor& loss) {
  optimizer.zero_grad();
  loss.backward();
  optimizer.step();
  return loss.item();
}

int main(int argc, char** argv) {
  return run_claims({argv + 1, argv + argc}, fmt::format("{} [SEED]", argv[0]), [] {
    set_default_dtype(f64);
    set_num_threads(1);  // these tensors are too small to share out
    lesson();
  });
}
