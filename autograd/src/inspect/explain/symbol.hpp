// A number type whose values are text, on which a formula writes itself out.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gradus::detail {

struct Symbol {
  // How tightly its outermost operator binds.
  enum Level : std::uint8_t { sum, product, sign, power, atom };

  Symbol(std::string words, Level binding) : text(std::move(words)), level(binding) {}
  explicit Symbol(std::string name);
  Symbol(double number = 0);

  // The text, in brackets if it binds less tightly than `least`.
  [[nodiscard]] std::string within(Level least) const;

  friend Symbol operator+(const Symbol& a, const Symbol& b);
  friend Symbol operator-(const Symbol& a, const Symbol& b);
  friend Symbol operator*(const Symbol& a, const Symbol& b);
  friend Symbol operator/(const Symbol& a, const Symbol& b);
  Symbol operator-() const;

  std::string text;
  Level level;
  std::optional<double> constant = {};  // for a number that was written in the program
};

// The op called `name`, applied to `operands`: `a + b`, `[x > 0]` or `tanh(z)`.
Symbol call_symbol(std::string_view name, std::span<const Symbol> operands);

// A partial derivative of the formula at `position`. The operands are its inputs and its result.
Symbol partial_symbol(std::size_t position, std::size_t input, std::span<const Symbol> operands);

}  // namespace gradus::detail
