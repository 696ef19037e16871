// The table of operators and functions. Each is the library's own op.
#include "functions.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <gradus/matmul.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>

namespace gradus::cli {
namespace {

using Values = std::span<const Value>;

Operand as_operand(const Value& value) {
  return std::visit([](const auto& held) { return Operand(held, nowhere); }, value);
}

// The second argument, or without one the last axis.
int axis_of(Values in) {
  if (in.size() < 2) return -1;
  const double* axis = std::get_if<double>(&in[1]);
  if (axis == nullptr || *axis != std::trunc(*axis) || std::abs(*axis) > max_rank) {
    throw Error("an axis is a small whole number, such as 0 or -1");
  }
  return static_cast<int>(*axis);
}

Function unary(std::string_view name, Tensor (*op)(const Tensor&, Location)) {
  return {name, "x", 1, 1, [op](Values in) { return op(as_tensor(in[0]), nowhere); }};
}

Function binary(std::string_view name, Tensor (*op)(const Operand&, const Operand&)) {
  return {name, "a, b", 2, 2, [op](Values in) { return op(as_operand(in[0]), as_operand(in[1])); }};
}

Function product(std::string_view name, Tensor (*op)(const Tensor&, const Tensor&, Location)) {
  return {name, "a, b", 2, 2,
          [op](Values in) { return op(as_tensor(in[0]), as_tensor(in[1]), nowhere); }};
}

Function along_axis(std::string_view name, Tensor (*op)(const Tensor&, Integer, Location)) {
  return {name, "x[, axis]", 1, 2,
          [op](Values in) { return op(as_tensor(in[0]), axis_of(in), nowhere); }};
}

Function reduction(std::string_view name, Tensor (*of_all)(const Tensor&, Location),
                   Tensor (*of_axis)(const Tensor&, const Integers&, bool, Location)) {
  return {name, "x[, axis]", 1, 2, [=](Values in) {
            const Tensor x = as_tensor(in[0]);
            return in.size() == 1 ? of_all(x, nowhere) : of_axis(x, axis_of(in), false, nowhere);
          }};
}

Tensor negated(Values in) { return -as_operand(in[0]); }

Tensor clamped(Values in) { return clamp(as_operand(in[0]), as_operand(in[1]), as_operand(in[2])); }

const std::vector<Function>& function_table() {
  // clang-format off
  static const std::vector<Function> table{
      binary("+", gradus::operator+), binary("-", gradus::operator-),
      binary("*", gradus::operator*), binary("/", gradus::operator/),
      binary("^", pow), binary("**", pow), product("@", matmul), {"neg", "x", 1, 1, negated},

      unary("exp", exp), unary("expm1", expm1), unary("ln", log), unary("log", log),
      unary("log1p", log1p), unary("log2", log2), unary("log10", log10),
      unary("sqrt", sqrt), unary("rsqrt", rsqrt), unary("square", square),
      unary("reciprocal", reciprocal), binary("pow", pow), binary("logaddexp", logaddexp),

      unary("tanh", tanh), unary("sigmoid", sigmoid), unary("relu", relu),
      unary("softplus", softplus),

      unary("sin", sin), unary("cos", cos), unary("tan", tan), unary("asin", asin),
      unary("acos", acos), unary("atan", atan), unary("sinh", sinh), unary("cosh", cosh),
      binary("atan2", atan2), binary("hypot", hypot),

      unary("erf", erf), unary("erfc", erfc), unary("lgamma", lgamma), unary("digamma", digamma),

      unary("abs", abs), unary("sign", sign), unary("floor", floor), unary("ceil", ceil),
      unary("round", round), binary("maximum", maximum), binary("minimum", minimum),
      {"clamp", "x, low, high", 3, 3, clamped},

      reduction("sum", sum, sum), reduction("mean", mean, mean), reduction("prod", prod, prod),
      reduction("max", max, max), reduction("min", min, min), reduction("var", var, var),
      reduction("stddev", stddev, stddev), reduction("norm", norm, norm),
      reduction("logsumexp", logsumexp, logsumexp),

      along_axis("softmax", softmax), along_axis("log_softmax", log_softmax),
      along_axis("cumsum", cumsum),

      product("matmul", matmul), product("dot", dot), product("outer", outer),
      unary("transpose", transpose)};
  // clang-format on
  return table;
}

}  // namespace

Tensor as_tensor(const Value& value) {
  const double* number = std::get_if<double>(&value);
  return number != nullptr ? Tensor(*number, nowhere) : std::get<Tensor>(value);
}

const Function* find_function(std::string_view name) {
  const auto found = std::ranges::find(function_table(), name, &Function::name);
  return found == function_table().end() ? nullptr : &*found;
}

std::vector<std::string_view> function_names() {
  std::vector<std::string_view> names;
  for (const Function& function : function_table()) {
    if (std::isalpha(function.name[0]) != 0) names.push_back(function.name);
  }
  return names;
}

}  // namespace gradus::cli
