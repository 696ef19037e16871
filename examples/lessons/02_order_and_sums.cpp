// Lesson 2. Why the order of the sweep matters, and why gradients add where a value is used twice.
#include <map>

#include "course.hpp"

namespace {

// `result` was computed from `input`, and `slope` is the derivative of the one by the other.
struct Edge {
  std::string result, input;
  double slope;
};

enum class Arrival : std::uint8_t { adds, overwrites };

// Backpropagation in full: each node in turn hands its gradient down its edges.
double sweep(const std::vector<Edge>& edges, const std::vector<std::string>& order,
             Arrival arrival) {
  std::map<std::string, double> gradient = {{"L", 1}};
  for (const std::string& node : order) {
    for (const auto& [result, input, slope] : edges) {
      if (result != node) continue;
      const double part = gradient[result] * slope;
      gradient[input] = arrival == Arrival::adds ? gradient[input] + part : part;
      fmt::print("  {} hands {:2} to {}, which now has {:2}\n", result, part, input,
                 gradient[input]);
    }
  }
  return gradient["x"];
}

}  // namespace

void lesson() {
  heading("h is used twice, so two paths lead from x to L");
  const Tensor x = variable(1.0, "x");
  const Tensor h = (3 * x).named("h");
  const Tensor u = square(h).named("u");
  const Tensor loss = (u + h).named("L");

  fmt::print("{}\n", explain(loss));
  draw_graph(loss, "02_graph");
  const Tensor truth = grad(loss, x);
  claim(agree(truth, 18 * x + 3), "L = 9x² + 3x, and the engine finds dL/dx = 18x + 3");

  const std::vector<Edge> edges = {
      {"L", "u", 1}, {"L", "h", 1}, {"u", "h", 2 * h.item()}, {"h", "x", 3}};
  const double direct_path = 1 * 3, path_through_u = 1 * 2 * h.item() * 3;

  heading("By hand: a node waits for all that use it, and what arrives is added");
  const double right = sweep(edges, {"L", "u", "h"}, Arrival::adds);
  claim(agree(truth, right), "that is the engine's gradient");
  claim(right == direct_path + path_through_u, "it is the sum over both paths");

  heading("The wrong order: h goes before u");
  const double hasty = sweep(edges, {"L", "h", "u"}, Arrival::adds);
  claim(hasty == direct_path, "the path through u reaches h too late, and is lost");

  heading("The wrong rule: = in place of +=");
  const double forgetful = sweep(edges, {"L", "u", "h"}, Arrival::overwrites);
  claim(forgetful == path_through_u, "the direct path is overwritten, and is lost");

  heading("Variables add across sweeps too, which is why training calls zero_grad");
  loss.backward({.retain = true});
  loss.backward({.retain = true});
  claim(agree(x.grad(), 2 * truth), "two sweeps leave twice the gradient");
  x.zero_grad();
  loss.backward();
  claim(agree(x.grad(), truth), "after zero_grad, one sweep leaves it once");
}
