// Runs one lesson, and fails if one of its claims does. Usage: LESSON [SEED]
#include "course.hpp"

#include <charconv>
#include <cstdio>
#include <utility>

namespace {

int false_claims = 0;

bool parse(std::string_view text, std::uint64_t& number) {
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && stop == text.data() + text.size();
}

}  // namespace

void heading(std::string_view text) { fmt::print("\n== {} ==\n\n", text); }

void claim(bool holds, std::string_view statement) {
  fmt::print("{} {}\n", holds ? "[true] " : "[FALSE]", statement);
  if (!holds) ++false_claims;
}

bool agree(const Operand& a, const Operand& b) { return max(abs(a - b)).item() < 1e-10; }

std::filesystem::path picture(std::string_view file_name) {
  std::filesystem::create_directories("out");
  fmt::print("[see]   out/{}\n", file_name);
  return std::filesystem::path("out") / file_name;
}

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

int main(int argc, char** argv) try {
  std::uint64_t seed = 0;
  if (argc > 2 || (argc == 2 && !parse(argv[1], seed))) {
    fmt::print(stderr, "usage: {} [SEED], where the seed is a whole number\n", argv[0]);
    return 2;
  }
  manual_seed(seed);
  set_default_dtype(f64);
  set_num_threads(1);  // these tensors are too small to share out

  lesson();
  if (false_claims > 0) fmt::print(stderr, "\nClaims that did not hold: {}\n", false_claims);
  return false_claims == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
