// Argument types that accept plain C++ numbers without losing or misreading them.
#pragma once

#include <concepts>
#include <cstdint>
#include <gradus/dtype.hpp>
#include <gradus/error.hpp>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

namespace gradus {

/// An axis, a size or a position. Any integer type converts to it; a float or a bool does not.
struct Integer {
  template <std::integral T>
    requires(!std::same_as<T, bool>)
  constexpr Integer(T number) : value(static_cast<std::int64_t>(number)) {}

  std::int64_t value;
};

/// One integer or several, such as the axes in `sum(t, 0)` and `sum(t, {0, 2})`.
struct Integers {
  template <std::convertible_to<Integer> T>
  Integers(T number) : one_(Integer(number).value), is_one_(true) {}
  Integers(std::initializer_list<Integer> numbers) {
    for (const Integer number : numbers) several_.push_back(number.value);
  }
  Integers(std::vector<std::int64_t> numbers) : several_(std::move(numbers)) {}

  [[nodiscard]] std::span<const std::int64_t> values() const {
    return is_one_ ? std::span(&one_, 1) : std::span<const std::int64_t>(several_);
  }

 private:
  std::int64_t one_ = 0;
  bool is_one_ = false;
  std::vector<std::int64_t> several_;
};

/// The `i` of `t[i]`, with the line on which it was written.
struct Subscript : Integer {
  template <std::convertible_to<Integer> T>
  Subscript(T number, Location location = Location::current()) : Integer(number), where(location) {}

  Location where;
};

/// Any C++ number. Integers stay exact.
struct Number {
  template <detail::Arithmetic T>
  constexpr Number(T value) : real(static_cast<double>(value)) {
    if constexpr (std::integral<T>) {
      integer = static_cast<std::int64_t>(value);
      // An unsigned number beyond i64 has only its floating-point reading.
      if (std::is_signed_v<T> || integer >= 0) kind = std::same_as<T, bool> ? boolean : i64;
    }
  }

  double real;
  std::int64_t integer = 0;  ///< The exact value, unless `kind` is f64.
  DType kind = f64;          ///< boolean, i64 or f64.
};

/// A number, or nested braces of numbers. It refers to the braces, so it is only for arguments.
struct Literal {
  template <detail::Arithmetic T>
  Literal(T value) : number(value), is_list(false) {}
  Literal(std::initializer_list<Literal> list) : items(list) {}

  Number number = 0;
  std::initializer_list<Literal> items;
  bool is_list = true;
};

}  // namespace gradus
