// What a formula is: one pointwise function and its partial derivatives, for any number type.
//
//   value(m, x...)              the result y, from arithmetic and primitives such as m.exp(x)
//   partial(By<i>, m, x..., y)  dy/dx_i, from arithmetic and other formulas, such as m(Cos{}, x)
//
// m.each(f, x...) runs a plain function lane by lane, where there is no primitive for it.
// m.each_where(is_hard, usual, f, x...) does so only for the hard lanes.
// `m` is the mathematics of one number type: a plain number, a SIMD vector or a whole Tensor.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <type_traits>
#include <utility>

#include "formulas/special_functions.hpp"

namespace gradus::detail {

inline constexpr std::size_t max_arity = 3;

template <std::size_t input>
struct By {};

enum class Domain : std::uint8_t {
  reals,       // integers become floats first
  numbers,     // integers stay integers
  comparison,  // the result is a boolean
};

template <std::size_t inputs, Domain formula_domain = Domain::reals>
struct Formula {
  static constexpr std::size_t arity = inputs;
  static constexpr Domain domain = formula_domain;
};

template <class... Formulas>
struct FormulaList {
  template <class F>
  static constexpr std::size_t position = [] {
    std::size_t before = 0;
    static_cast<void>(((!std::is_same_v<F, Formulas> && ++before != 0) && ...));
    return before;
  }();
};

// A number type that computes nothing but which operands went into it: one bit for each input, and
// then one for the result. It tells the graph which values a derivative will need.
struct Uses {
  constexpr Uses(double /*constant*/ = 0) {}
  static constexpr Uses of(unsigned operands, bool bare = true) {
    Uses uses;
    uses.bits = operands;
    uses.is_bare = bare;
    return uses;
  }

  friend constexpr Uses operator+(Uses a, Uses b) { return of(a.bits | b.bits, false); }
  friend constexpr Uses operator-(Uses a, Uses b) { return a + b; }
  friend constexpr Uses operator*(Uses a, Uses b) { return a + b; }
  friend constexpr Uses operator/(Uses a, Uses b) { return a + b; }
  constexpr Uses operator-() const { return *this + 0; }

  // It serves as its own `m`.
  constexpr Uses operator()(auto /*formula*/, auto... x) const { return (Uses() + ... + Uses(x)); }

  unsigned bits = 0;
  bool is_bare = false;  // it is one operand, as that is
};

// What can be known of dy/dx_i without computing it.
struct PartialTraits {
  bool exists = false;
  bool is_one = false;      // the gradient passes through unchanged
  bool is_operand = false;  // it is one of the operands, so the chain rule is a plain ChainProduct
  unsigned reads = 0;       // as in Uses

  [[nodiscard]] constexpr bool needs_loop() const { return exists && !is_one && !is_operand; }
};

template <class F, std::size_t i>
inline constexpr PartialTraits partial_traits = []<std::size_t... j>(std::index_sequence<j...>) {
  if constexpr (requires { F::partial(By<i>{}, Uses{}, Uses::of(1U << j)...); }) {
    constexpr auto partial = F::partial(By<i>{}, Uses{}, Uses::of(1U << j)...);
    if constexpr (std::is_arithmetic_v<decltype(partial)>) {
      return PartialTraits{.exists = true, .is_one = partial == 1};
    } else {
      return PartialTraits{.exists = true, .is_operand = partial.is_bare, .reads = partial.bits};
    }
  } else {
    return PartialTraits{};
  }
}(std::make_index_sequence<F::arity + 1>());

}  // namespace gradus::detail
