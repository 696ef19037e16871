// What the operators and the functions of an expression stand for.
#pragma once

#include <functional>
#include <gradus/tensor.hpp>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

namespace gradus::cli {

// A number stays one for as long as it can, so that rules and pictures show it as a number.
using Value = std::variant<double, Tensor>;

// The engine is given no C++ line to name, since the user wrote none.
inline constexpr Location nowhere;

Tensor as_tensor(const Value& value);

struct Function {
  std::string_view name;
  std::string_view parameters;  // as in "x[, axis]"
  std::size_t fewest, most;     // arguments
  std::function<Tensor(std::span<const Value>)> apply;
};

// The function or binary operator of that name, or null.
const Function* find_function(std::string_view name);

// Those that are written as calls, such as tanh.
std::vector<std::string_view> function_names();

}  // namespace gradus::cli
