// The op table: every op, with calls to make and their right answers. It needs no test framework.
#pragma once

#include <functional>
#include <gradus/autograd.hpp>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "op_table/naive.hpp"

namespace gradus::test {

using naive::Array;
using naive::Arrays;
using naive::Integers;
using naive::Real;
using naive::Reals;
using Tensors = std::vector<Tensor>;

/// How an input's values are drawn.
enum class Spread : std::uint8_t {
  between,      ///< From low to high, and well clear of zero, integers and the other inputs.
  either_sign,  ///< The same, with a random sign.
  distinct,     ///< No two alike, so that the largest is not a tie.
  factors,      ///< `either_sign` for a few and ±1 for the rest, so that any product is in range.
  dominant,     ///< `between`, plus a growing diagonal: regular matrices with distinct eigenvalues.
  positions,    ///< i64, from 0 up to but not including high.
  conditions,   ///< Booleans.
};

/// Where an op is smooth and its results are of ordinary size.
struct Domain {
  double low = -2.5;
  double high = 2.9;
  Spread spread = Spread::between;

  /// False for positions and conditions, which have a dtype of their own and no derivative.
  [[nodiscard]] bool is_free() const { return spread < Spread::positions; }
};

struct Input {
  Input(std::initializer_list<std::int64_t> sizes) : shape(sizes) {}
  Input(Integers sizes, Domain values) : shape(std::move(sizes)), domain(values) {}

  Integers shape;
  Domain domain;
};

/// The dtype of a result.
enum class Yields : std::uint8_t { same, floating, total, truth, position, widest };

/// Which dtypes an op takes (`lowest` and all later ones), and what it gives.
struct Typing {
  DType lowest = boolean;
  Yields yields = Yields::same;
  bool is_differentiable = true;
};

/// One call of an op, with everything fixed but its tensors' values and dtype.
struct Example {
  std::string label;
  std::vector<Input> inputs;
  Typing typing;
  std::function<Tensor(const Tensors&)> call;
  std::function<Array(const Arrays&)> reference;
};

/// What a pointwise op promises of each element, for any input at all.
enum class Accuracy : std::uint8_t {
  rounded,      ///< The nearest float, and a zero has the right sign.
  four_ulp,     ///< Within 4 units in the last place, and a zero has the right sign.
  either_zero,  ///< The nearest float, but a zero may have either sign.
  absolute,     ///< Within 4 units in the last place of the result or of 1, whichever is larger.
};

/// A pointwise op, with its meaning on one element of each operand.
struct Formula {
  std::function<Tensor(const std::vector<Operand>&)> call;
  naive::Function value;
  std::vector<Domain> domains;
  Accuracy accuracy = Accuracy::rounded;
};

struct OpRow {
  std::string name;  ///< As the reference manual writes it.
  std::vector<Example> examples;
  std::optional<Formula> formula = std::nullopt;
};

/// Whether this build has Eigen, and the tests are on the CPU. If not, the table has no rows for
/// `linalg`.
bool has_linalg();

const std::vector<OpRow>& op_table();

}  // namespace gradus::test
