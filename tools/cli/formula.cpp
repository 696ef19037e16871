// Runs the parser's instructions on a stack, in one loop.
#include "formula.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numbers>
#include <set>

namespace gradus::cli {
namespace {

using Scope = std::map<std::string_view, Value>;

bool is_number(const Value& value) { return std::holds_alternative<double>(value); }

std::string advice_on_unknown(std::string_view name, const Scope& scope) {
  if (const Function* function = find_function(name)) {
    return fmt::format("It is a function: write {}({}).", name, function->parameters);
  }
  if (name == "e") return "For Euler's number write exp(1), and for e^x write exp(x).";
  std::vector<std::string_view> known;
  for (const auto& entry : scope) known.push_back(entry.first);
  if (const std::string_view meant = nearest_word(name, known); !meant.empty()) {
    return fmt::format("Did you mean {}?", meant);
  }
  for (const std::string_view first : known) {
    if (name.starts_with(first) && scope.contains(name.substr(first.size()))) {
      return fmt::format("Did you mean {}*{}?", first, name.substr(first.size()));
    }
  }
  return fmt::format("Give it one after the expression, as in {}=1.", name);
}

Value look_up(Place name, const Scope& scope) {
  if (const auto found = scope.find(name.text()); found != scope.end()) return found->second;
  throw Mistake(name, fmt::format("'{}' has no value", name.text()),
                advice_on_unknown(name.text(), scope));
}

Value run_call(const Instruction& call, std::span<const Value> arguments) {
  try {
    const Tensor result = call.function->apply(arguments);
    if (std::ranges::all_of(arguments, is_number)) return result.item(nowhere);
    return result;
  } catch (const Error& error) {
    const bool may_mean_pairs = call.place.text() == "max" || call.place.text() == "min";
    throw Mistake(call.place, error.what(),
                  may_mean_pairs && arguments.size() == 2
                      ? fmt::format("To compare two values, write {}imum(a, b).", call.place.text())
                      : "");
  }
}

// After `y = x`, the one tensor has two names, and is shown under the first.
Tensor labelled(const Value& value, std::string_view name) {
  const Tensor tensor = as_tensor(value);
  return tensor.name().empty() ? tensor.named(name, nowhere) : tensor;
}

}  // namespace

Formula::Formula(std::string_view expression, const std::vector<std::string>& values)
    : program_(parse(expression)) {
  std::set<std::string_view> names;
  for (const std::string& value : values) {
    givens_.push_back(read_given(value));
    if (const Place name = givens_.back().name; !names.insert(name.text()).second) {
      throw Mistake(name, fmt::format("'{}' already has a value", name.text()), "Remove one.");
    }
  }
}

Tensor Formula::evaluate() const {
  Scope scope{{"pi", std::numbers::pi}};
  for (const Given& given : givens_) scope[given.name.text()] = given.variable;
  std::vector<Value> stack;
  for (const Instruction& next : program_) {
    switch (next.kind) {
      case Instruction::push_number:
        stack.emplace_back(next.number);
        break;
      case Instruction::push_name:
        stack.push_back(look_up(next.place, scope));
        break;
      case Instruction::call: {
        Value result = run_call(next, std::span(stack).last(next.arguments));
        stack.resize(stack.size() - next.arguments);
        stack.push_back(std::move(result));
        break;
      }
      case Instruction::name_step:
        scope[next.place.text()] = stack.back() = labelled(stack.back(), next.place.text());
        break;
    }
  }
  const Tensor result = as_tensor(stack.back());
  if (!result.requires_grad()) {
    throw Mistake(result_place(), "the result depends on no variable",
                  "Give the variables their values after the expression, as in 'x^2' x=3.");
  }
  return result;
}

std::vector<Tensor> Formula::variables() const {
  std::vector<Tensor> all;
  for (const Given& given : givens_) all.push_back(given.variable);
  return all;
}

std::vector<std::string_view> Formula::unused_names() const {
  std::set<std::string_view> unused;
  for (const Given& given : givens_) unused.insert(given.name.text());
  for (const Instruction& next : program_) {
    if (next.kind == Instruction::push_name) unused.erase(next.place.text());
  }
  return {unused.begin(), unused.end()};
}

}  // namespace gradus::cli
