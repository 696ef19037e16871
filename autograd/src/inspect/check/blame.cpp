// Looks for the op at fault, and puts findings into words.
#include "inspect/check/blame.hpp"

#include <cmath>

#include "inspect/number_text.hpp"

namespace gradus::detail {
namespace {

// The search repeats the check for each op, so it stops somewhere. Users' own ops go first.
constexpr std::size_t most_suspects = 200;

struct Trial {
  std::string fault;
  bool has_kink = false;
};

Trial try_alone(const Application& application) {
  const Node& node = node_of(application.result);
  std::vector<Tensor> inputs = application.inputs;
  std::vector<Tensor> parameters;
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!node.inputs()[i].tracked) continue;
    parameters.push_back(inputs[i] = variable(inputs[i]));
    positions.push_back(node.op->wraps_value ? i - 1 : i);
  }
  const std::vector<Input> nodes(inputs.begin(), inputs.end());
  Sandbox sandbox([&] { return node.op->rerun(nodes, node.attributes()); }, parameters);
  std::vector<SlopeFinding> findings = Comparison(sandbox).compare_all();

  Trial trial;
  std::erase_if(findings, [&](const SlopeFinding& finding) {
    const Slope::Kind kind = finding.slope.kind;
    // Along a direction that crosses many kinks, the claim need not lie between the two sides.
    const bool is_kink = kind == Slope::kink || (kind == Slope::odd_kink &&
                                                 finding.element == SlopeFinding::random_direction);
    trial.has_kink = trial.has_kink || is_kink;
    return is_kink || kind == Slope::agrees || kind == Slope::unknown;
  });
  if (!findings.empty()) {
    const SlopeFinding& worst = *std::ranges::min_element(findings, is_worse);
    trial.fault = describe(worst, fmt::format("input {}", positions[worst.parameter]),
                           parameters[worst.parameter].shape());
  }
  return trial;
}

}  // namespace

Blame find_blame(Sandbox& sandbox) {
  std::vector<Application> log;
  const std::uint64_t raw_reads = modes.raw_reads;
  sandbox.run(&log);
  std::string hint;
  if (modes.raw_reads != raw_reads) hint = "a value leaves the graph through item() or to_vector()";

  std::vector<const Application*> suspects;
  for (const Application& application : log) {
    const Node& node = node_of(application.result);
    if (node.tracked && node.op != nullptr) {
      suspects.push_back(&application);
    } else if (is_floating(node.value.dtype) && !application.inputs.empty() &&
               node_of(application.inputs[0]).tracked) {
      hint = fmt::format("a value leaves the graph at {}", describe(node.where));
    }
  }
  std::ranges::stable_partition(
      suspects, [](const Application* each) { return node_of(each->result).op->wraps_value; });

  for (const Application* suspect :
       std::span(suspects).first(std::min(suspects.size(), most_suspects))) {
    const Node& node = node_of(suspect->result);
    const Trial trial = try_alone(*suspect);
    if (!trial.fault.empty()) {
      return {node.op->name, fmt::format("the backward rule of {} at {} is wrong. By itself, {}",
                                         node.op->name, describe(node.where), trial.fault)};
    }
    if (trial.has_kink) {
      hint = fmt::format("{} at {} is exactly on a kink", node.op->name, describe(node.where));
    }
  }
  return {"", fmt::format("no backward rule {}is wrong by itself{}{}",
                          suspects.size() > most_suspects ? "of those tried " : "",
                          hint.empty() ? "" : ", but ", hint)};
}

std::string describe(const SlopeFinding& finding, std::string_view name, const Shape& shape) {
  const Slope& slope = finding.slope;
  const std::string others = finding.others > 0 ? fmt::format(" and {} more", finding.others) : "";
  const std::string place =
      finding.element == SlopeFinding::random_direction
          ? fmt::format("{}{} along a random direction", name, others)
          : fmt::format("{}{} = {:.9g}", name, subscripts(finding.element, shape), finding.value);
  const std::string found =
      slope.kind == Slope::unknown ? "but no step gave finite differences to compare it with"
      : slope.kind == Slope::differs
          ? fmt::format("finite differences {:.9g} ± {:.1g}", slope.measured, slope.error)
          : fmt::format("the slope is {:.6g} on the left and {:.6g} on the right",
                        std::abs(slope.left) > 10 * slope.error ? slope.left : 0,
                        std::abs(slope.right) > 10 * slope.error ? slope.right : 0);
  return fmt::format("{}: backward gives {:.9g}, {}{}", place, slope.claimed + 0.0, found,
                     finding.is_weighted ? " (for a random sum of the outputs)" : "");
}

bool is_worse(const SlopeFinding& a, const SlopeFinding& b) {
  const auto miss = [](const Slope& slope) {
    return std::isnan(slope.claimed) ? std::numeric_limits<double>::infinity()
                                     : std::abs(slope.claimed - slope.measured);
  };
  return miss(a.slope) > miss(b.slope);
}

}  // namespace gradus::detail
