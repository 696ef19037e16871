// The public gradient checks, and their report.
#include <gradus/create.hpp>
#include <gradus/grad.hpp>
#include <gradus/gradcheck.hpp>
#include <gradus/random.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>
#include <unordered_set>

#include "base/scoped.hpp"
#include "inspect/check/blame.hpp"
#include "ops/broadcast.hpp"
#include "ops/identity.hpp"

namespace gradus {

using namespace detail;

namespace {

constexpr std::size_t most_listed = 3;

struct Subject {
  std::function<Tensor()> function;
  std::vector<Tensor> parameters;
  std::vector<std::string> names;

  void add(const Tensor& parameter, const std::string& position) {
    parameters.push_back(parameter);
    names.push_back(parameter.name().empty() ? position : parameter.name());
  }
};

GradcheckReport inconclusive(std::string reason) {
  GradcheckReport report;
  report.findings.push_back(std::move(reason));
  return report;
}

GradcheckReport check_first_order(const Subject& subject) {
  Sandbox sandbox(subject.function, subject.parameters);
  Comparison comparison(sandbox);
  if (!comparison.has_outputs()) return inconclusive("the result has no finite element");
  if (!comparison.is_repeatable())
    return inconclusive("the same inputs gave two different results");

  std::array<std::vector<SlopeFinding>, Slope::unknown + 1> by_kind;
  const std::vector<SlopeFinding> findings = comparison.compare_all();
  for (const SlopeFinding& finding : findings) by_kind[finding.slope.kind].push_back(finding);
  auto& [agreements, kinks, odd_kinks, mismatches, unknowns] = by_kind;

  GradcheckReport report;
  const auto list = [&](const char* label, const std::vector<SlopeFinding>& some,
                        std::size_t most) {
    for (const SlopeFinding& finding : std::span(some).first(std::min(some.size(), most))) {
      report.findings.push_back(label + describe(finding, subject.names[finding.parameter],
                                                 subject.parameters[finding.parameter].shape()));
    }
  };
  if (!mismatches.empty() || !odd_kinks.empty()) {
    // Where several kinks meet, right rules can add up to a slope outside the two sides.
    const Blame blame = find_blame(sandbox);
    std::ranges::copy(odd_kinks, std::back_inserter(blame.op.empty() ? kinks : mismatches));
    std::ranges::stable_sort(mismatches, is_worse);
    list("worst: ", mismatches, 1);
    report.op_at_fault = blame.op;
    if (!mismatches.empty()) report.findings.push_back("cause: " + blame.account);
  }
  list("kink: ", kinks, most_listed);
  list("unknown: ", unknowns, most_listed);
  if (comparison.has_nan()) report.findings.emplace_back("part of the result is NaN");
  if (findings.empty()) report.findings.emplace_back("there is no element to differentiate by");

  report.compared = std::ssize(findings) - std::ssize(unknowns);
  report.mismatches = std::ssize(mismatches);
  report.kinks = std::ssize(kinks);
  const bool is_complete = !findings.empty() && unknowns.empty() && !comparison.has_nan();
  report.verdict = !mismatches.empty() ? Verdict::fail
                   : is_complete       ? Verdict::pass
                                       : Verdict::inconclusive;
  return report;
}

// The gradients as a function of the parameters and of the upstream gradient.
Subject gradients_of(const Subject& subject) {
  const Tensor result = Sandbox(subject.function, subject.parameters).run();
  KeyStream keys{};
  const Scoped own_keys(private_keys, &keys);
  const Tensor upstream = variable(randn_like(result));
  Subject second = subject;
  second.add(upstream, "upstream");
  second.function = [&subject, upstream] {
    const Tensor weighted = sum(extend::chain_product(subject.function(), upstream));
    std::vector<Tensor> gradients = grad(weighted, subject.parameters);
    for (Tensor& gradient : gradients) gradient = reshape(gradient, {gradient.numel()});
    return cat(gradients);
  };
  return second;
}

GradcheckReport check(int order, const Subject& subject) {
  GradcheckReport first = check_first_order(subject);
  if (order == 1 || !first.ok()) return first;
  GradcheckReport second = check_first_order(gradients_of(subject));
  for (const std::string& finding : second.findings) {
    first.findings.push_back("second order, " + finding);
  }
  second.findings = std::move(first.findings);
  second.compared += first.compared;
  second.kinks += first.kinks;
  return second;
}

GradcheckReport check_closure(int order, const std::function<Tensor()>& closure,
                              const std::vector<Tensor>& parameters) {
  if (!closure) fail("the function is empty");
  Subject subject{closure, {}, {}};
  std::unordered_set<const Node*> seen;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Node& node = node_of(parameters[i]);
    if (node.role != Role::variable) {
      fail("parameter {} is {}, not a variable; pass it as an input, as in gradcheck(f, x)", i,
           describe(node));
    }
    if (node.tracked && seen.insert(&node).second) {
      subject.add(parameters[i], fmt::format("parameter {}", i));
    }
  }
  return check(order, subject);
}

}  // namespace

GradcheckReport gradcheck(const std::function<Tensor()>& closure,
                          const std::vector<Tensor>& parameters, Location where) {
  const Call call("gradcheck", where);
  return check_closure(1, closure, parameters);
}

GradcheckReport gradgradcheck(const std::function<Tensor()>& closure,
                              const std::vector<Tensor>& parameters, Location where) {
  const Call call("gradgradcheck", where);
  return check_closure(2, closure, parameters);
}

GradcheckReport detail::check_function(int order, const TensorFunction& f,
                                       const std::vector<Operand>& inputs) {
  const Call call(order == 1 ? "gradcheck" : "gradgradcheck", inputs.front().where);
  std::vector<Tensor> arguments;
  // Through aliases, since to f they are values and not variables.
  Subject subject{[&] { return f(map_tensors(arguments, alias)); }, {}, {}};
  for (const Operand& input : inputs) {
    Tensor argument = input.tensor != nullptr ? *input.tensor : Tensor(input.number.real);
    if (is_floating(argument.dtype())) {
      argument = variable(cast(argument, f64), argument.name());
      subject.add(argument, fmt::format("input {}", arguments.size()));
    }
    arguments.push_back(argument);
  }
  return check(order, subject);
}

std::string_view to_string(Verdict verdict) {
  static constexpr std::array names{"pass", "fail", "inconclusive"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::string to_string(const GradcheckReport& report) {
  std::string text = fmt::format("gradcheck: {}. {} slope{} compared", report.verdict,
                                 report.compared, report.compared == 1 ? "" : "s");
  if (report.mismatches > 0) text += fmt::format(", {} wrong", report.mismatches);
  if (report.kinks > 0) text += fmt::format(", {} at a kink", report.kinks);
  text += '.';
  for (const std::string& finding : report.findings) text += "\n  " + finding;
  return text;
}

}  // namespace gradus
