// Hands the formula to explain, gradcheck or the drawing functions, and prints what they say.
#include "commands.hpp"

#include <fmt/format.h>

#include <gradus/autograd.hpp>

#include "formula.hpp"
#include "keyboard.hpp"

namespace gradus::cli {
namespace {

constexpr std::size_t help_columns = 80;

// Evaluates first, since an unused value is often the other half of a misspelt name.
Tensor evaluate_and_warn(const Formula& formula) {
  Tensor result = formula.evaluate();
  for (const std::string_view name : formula.unused_names()) {
    fmt::print(stderr, "gradus: note: the expression does not use '{}'\n", name);
  }
  return result;
}

void print_steps(const Explanation& explanation, bool waits) {
  fmt::print("{}", explanation.forward);
  for (const ExplainStep& step : explanation.steps) {
    if (waits && !wait_for_key()) return;
    fmt::print("{}", step.text);
  }
  fmt::print("{}\n", explanation.summary);
}

}  // namespace

int run_explain(const Request& request) {
  const Formula formula(request.expression, request.values);
  const Tensor y = evaluate_and_warn(formula);
  if (y.numel() != 1) {
    throw Mistake(formula.result_place(),
                  fmt::format("the result has shape {}, but explain needs one number", y.shape()),
                  "Put it inside sum(...) or mean(...).");
  }
  const Explanation explanation = explain(y, {.show_source = false}, nowhere);
  if (!request.file.empty()) explanation.write_html(request.file, nowhere);
  print_steps(explanation, request.by_step);
  return status_ok;
}

int run_check(const Request& request) {
  const Formula formula(request.expression, request.values);
  evaluate_and_warn(formula);
  const GradcheckReport report =
      gradcheck([&] { return formula.evaluate(); }, formula.variables(), nowhere);
  fmt::print("{}\n", report);
  return report.ok() ? status_ok : status_not_passed;
}

int run_graph(const Request& request) {
  const Tensor y = evaluate_and_warn(Formula(request.expression, request.values));
  const std::filesystem::path file = request.file;
  const std::string ending = file.extension().string();
  if (file.empty()) {
    fmt::print("{}", to_dot(y, {}, nowhere));
  } else if (ending == ".dot" || ending == ".gv") {
    write_dot(y, file, {}, nowhere);
  } else if (ending == ".svg" || ending == ".png" || ending == ".pdf") {
    render(y, file, {}, nowhere);
  } else {
    throw Mistake({request.file, request.file.size() - ending.size(), ending.size()},
                  "the file's ending names no format", "End it in .svg, .png, .pdf or .dot.");
  }
  return status_ok;
}

std::string expression_help() {
  std::string help = fmt::format(
      "Example:\n  gradus explain 'z = w*x + b; y = tanh(z)' w=0.5 x=2 b=-1\n\n"
      "A value is a number, a vector v=[1,2] or a matrix m=[[1,2],[3,4]].\n"
      "An expression nests up to {} deep. It has + - * /, ^ or ** for powers,\n"
      "@ for matrix products, pi, and these functions:\n ",
      nesting_limit);
  for (const std::string_view name : function_names()) {
    if (help.size() - help.rfind('\n') + name.size() > help_columns) help += "\n ";
    help += fmt::format(" {}", name);
  }
  return help;
}

}  // namespace gradus::cli
