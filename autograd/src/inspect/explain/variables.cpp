// Measures each variable's slope by finite differences, replaying the snapshot's ops.
#include <cmath>

#include "inspect/check/comparison.hpp"
#include "inspect/explain/story.hpp"
#include "inspect/number_text.hpp"
#include "inspect/summary.hpp"

namespace gradus::detail {
namespace {

// Each variable costs a dozen replays or so. With no limit, the time would grow as the square of
// the graph. A node counts as this many elements, and the first variable is always measured.
constexpr Index work_per_node = 500;
constexpr Index most_work = 30'000'000;

Tensor replay(const GraphSnapshot& snapshot, std::vector<Tensor> values) {
  for (std::size_t id = 0; id < values.size(); ++id) {
    const Item& item = snapshot.items[id];
    if (!item.inputs.empty()) values[id] = GraphSnapshot::rerun(item, values);
  }
  return values.back();
}

void measure(CheckText& check, const Item& item, Comparison& comparison, std::size_t parameter) {
  const std::vector<double> gradient = item.gradient.to_vector<double>();
  const auto largest = std::ranges::max_element(gradient, {}, [](double g) { return std::abs(g); });
  const Index element = largest - gradient.begin();
  const Slope slope = comparison.compare_element(parameter, element).slope;
  check.agrees = slope.kind != Slope::differs;
  if (gradient.size() > 1) {
    check.difference = fmt::format("at {} it is {}, ", subscripts(element, item.gradient.shape()),
                                   short_number(*largest));
  }
  const auto figure = [&](double number) {
    return short_number(std::abs(number) > 10 * slope.error ? number : 0);
  };
  if (slope.kind == Slope::unknown) {
    check.difference += "no finite difference";
  } else if (slope.kind == Slope::kink || slope.kind == Slope::odd_kink) {
    check.difference += fmt::format("a kink: finite difference {} on the left, {} on the right",
                                    figure(slope.left), figure(slope.right));
  } else if (check.agrees) {
    check.difference += "finite difference " + figure(slope.measured);
  } else {
    check.difference +=
        fmt::format("finite difference {:.8g}, which is NOT {:.8g}", slope.measured, slope.claimed);
  }
}

}  // namespace

std::vector<CheckText> check_variables(const GraphSnapshot& snapshot) {
  std::vector<CheckText> checks;
  std::vector<Tensor> values;
  Index work = 0;
  bool can_replay = true;
  for (const Item& item : snapshot.items) {
    if (item.kind == Kind::parameter && item.gradient.defined() && item.gradient.numel() > 0) {
      checks.push_back({static_cast<Id>(values.size()), in_words(item.gradient), ""});
    }
    values.push_back(item.value);
    work += work_per_node + item.node->value.count;
    can_replay = can_replay && (item.value.defined() || !item.inputs.empty());
  }

  const auto affordable = static_cast<std::size_t>(std::max<Index>(most_work / work, 1));
  const std::size_t measured = can_replay ? std::min(checks.size(), affordable) : 0;
  std::vector<Tensor> parameters;
  for (std::size_t i = 0; i < checks.size(); ++i) {
    if (i < measured) {
      parameters.push_back(values[checks[i].id] = variable(values[checks[i].id]));
    } else {
      checks[i].difference = can_replay ? "not measured, as the graph is large"
                                        : "not measured, as an input is no longer known";
    }
  }
  if (measured == 0) return checks;
  Sandbox sandbox([&] { return replay(snapshot, values); }, parameters);
  Comparison comparison(sandbox);
  for (std::size_t i = 0; i < measured; ++i) {
    if (comparison.has_outputs()) {
      measure(checks[i], snapshot.items[checks[i].id], comparison, i);
    } else {
      checks[i].difference = "no finite difference";
    }
  }
  return checks;
}

}  // namespace gradus::detail
