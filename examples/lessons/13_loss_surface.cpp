// Lesson 13. The loss surface: zig-zag in a ravine, momentum, and local minima.
#include "course.hpp"

namespace {

using Surface = std::function<Tensor(const Tensor& w)>;

// The points that descent visits, one to a row.
Tensor walk(const Surface& loss, const Tensor& start, nn::SGDOptions options, int steps) {
  const Tensor w = variable(start);
  const nn::SGD optimizer({w}, options);
  std::vector<Tensor> path = {start};
  for (int step = 0; step < steps; ++step) {
    descend(optimizer, sum(loss(w)));
    path.push_back(detach(w));
  }
  return stack(path);
}

// Its curvature is 1 along w₁ and 40 along w₂.
Tensor ravine(const Tensor& w) { return matmul(square(w), tensor({1, 40})) / 2; }

Panel show_walk(const std::string& title, const Tensor& path, Color color) {
  // The square root spaces the contours evenly.
  Panel panel = map_of([](const Tensor& w) { return sqrt(ravine(w)); },
                       {.title = title,
                        .x = {.label = "w₁", .range = {{-4.5, 1.5}}},
                        .y = {.label = "w₂", .range = {{-1.5, 1.5}}}},
                       {.label = "√loss", .levels = 12});
  return panel.line(column(path, 0), column(path, 1), {.color = color})
      .scatter({0}, {0}, {.label = "minimum", .color = Color::black});
}

void zig_zag_and_momentum() {
  heading("The steepest direction limits the rate, and the flattest sets the pace");
  constexpr int steps = 40;
  const Tensor start = tensor({-4, 1});
  const Tensor plain = walk(ravine, start, {.lr = 0.047}, steps);
  const Tensor too_fast = walk(ravine, start, {.lr = 0.053}, steps);
  const Tensor heavy = walk(ravine, start, {.lr = 0.047, .momentum = 0.62}, steps);
  fmt::print("loss at the start {:.3g}, and after {} steps:\n", ravine(start), steps);
  fmt::print("  rate 0.047: {:.3g}\n  rate 0.053: {:.3g}\n  rate 0.047, momentum 0.62: {:.3g}\n\n",
             ravine(plain[-1]), ravine(too_fast[-1]), ravine(heavy[-1]));

  const Tensor side = column(plain, 1);
  claim(max(slice(side, 0, 1, steps + 1) * slice(side, 0, 0, steps)).item() < 0,
        "plain descent crosses the ravine at every step");
  claim(ravine(too_fast[-1]).item() > ravine(start).item(), "a rate above 2/40 climbs out of it");
  claim(ravine(heavy[-1]).item() < ravine(plain[-1]).item() / 1000,
        "with momentum the crossings cancel and the drift adds up: over 1000 times less loss");

  Panel losses({.title = "The loss", .x = {"step"}, .y = {.log = true}});
  losses.line(ravine(plain), {.label = "plain", .color = Color::orange})
      .line(ravine(heavy), {.label = "momentum", .color = Color::green})
      .line(ravine(too_fast), {.label = "rate too high", .color = Color::grey});
  plot::write_svg({show_walk("Plain descent zig-zags", plain, Color::orange),
                   show_walk("Momentum speeds along", heavy, Color::green), losses},
                  picture("13_ravine.svg"));
}

Tensor two_valleys(const Tensor& w) { return square(square(w) - 1) + 0.4 * w; }

bool is_minimum(const Tensor& at) {
  const Tensor w = variable(at), slope = grad(two_valleys(w), w), curvature = grad(slope, w);
  return agree(slope, 0) && curvature.item() > 0;
}

void local_minima() {
  heading("Descent ends in the valley in which it starts");
  const Tensor left = walk(two_valleys, tensor(-0.1), {.lr = 0.02}, 300);
  const Tensor right = walk(two_valleys, tensor(1.7), {.lr = 0.02}, 300);
  const Tensor heavy = walk(two_valleys, tensor(1.7), {.lr = 0.02, .momentum = 0.85}, 400);
  for (const auto& [name, path] :
       {std::pair("plain", left), {"plain", right}, {"momentum", heavy}}) {
    fmt::print("{:8} from w = {:4.1f} to w = {:7.4f}, where the loss is {:7.4f}\n", name, path[0],
               path[-1], two_valleys(path[-1]));
  }
  fmt::print("\n");
  claim(is_minimum(left[-1]) && is_minimum(right[-1]), "both ends are flat, and curve upward");
  claim(two_valleys(right[-1]).item() > two_valleys(left[-1]).item() + 0.5,
        "the right one is only a local minimum");
  claim(agree(heavy[-1], left[-1]), "from the same start, momentum here rolls through it");

  const Tensor w = linspace(-1.7, 1.75, 200);
  Panel surface({.title = "Two valleys", .x = {"w"}, .y = {"loss"}});
  surface.line(w, two_valleys(w), {.color = Color::grey})
      .line(left, two_valleys(left), {.label = "from −0.1", .color = Color::blue})
      .line(right, two_valleys(right), {.label = "from 1.7", .color = Color::orange})
      .scatter(left[-1], two_valleys(left[-1]), {.label = "global minimum", .color = Color::blue})
      .scatter(right[-1], two_valleys(right[-1]),
               {.label = "local minimum", .color = Color::orange});
  Panel paths(
      {.title = "Where each run goes", .x = {.label = "step", .range = {{0, 80}}}, .y = {"w"}});
  paths.line(left, {.label = "from −0.1"})
      .line(right, {.label = "from 1.7"})
      .line(heavy, {.label = "from 1.7, with momentum"});
  plot::write_svg({surface, paths}, picture("13_local_minima.svg"));
}

}  // namespace

void lesson() {
  zig_zag_and_momentum();
  local_minima();
}
