// What one cell says: a number in either notation, a mark for nothing, or words.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>

namespace gradus::detail {

inline constexpr double no_number = std::numeric_limits<double>::quiet_NaN();

// "1.5" is a number only with a decimal point, "1,5" only with a decimal comma, and "1,234" is a
// different one with each.
struct Reading {
  double with_point = no_number, with_comma = no_number;
  std::string_view unit{};  // such as "$" or "kg". A percentage has "%", and is divided by 100.

  [[nodiscard]] bool is_number() const {
    return !std::isnan(with_point) || !std::isnan(with_comma);
  }
  [[nodiscard]] double with(char decimal) const { return decimal == '.' ? with_point : with_comma; }

  // For a cell on its own, where nothing tells the notation.
  [[nodiscard]] double likeliest() const {
    return std::isnan(with_point) ? with_comma : with_point;
  }
};

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

// The rest of `read_number`. `mark` is the point or comma after the first digits, if there is one.
Reading read_long_number(std::string_view cell, char mark);

// Takes signs, exponents, groups of thousands, (12) or 12- for -12, currencies and units. Nearly
// every number is just a few digits, with perhaps a minus and one mark, and is finished here.
[[gnu::always_inline]] inline Reading read_number(std::string_view cell) {
  if (cell.empty()) return {};
  const char* const end = cell.data() + cell.size();
  const std::int64_t minuses = cell[0] == '-' ? 1 : 0;
  const char* next = cell.data() + minuses;
  std::uint64_t digits = 0;
  const auto gather_digits = [&] {
    const char* const start = next;
    for (; next != end && is_digit(*next); ++next) digits = 10 * digits + (*next - '0');
    return next - start;
  };
  const std::ptrdiff_t before = gather_digits();
  const char mark = next != end && (*next == '.' || *next == ',') ? *next++ : '\0';
  const std::ptrdiff_t after = gather_digits();

  // Up to 15 digits are exact in a double, as is the power of ten, so their quotient rounds once.
  static constexpr std::array powers{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                     1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  if (next != end || before + after == 0 || before + after >= std::ssize(powers))
    return read_long_number(cell, mark);
  const double whole =
      static_cast<double>(static_cast<std::int64_t>(digits)) * static_cast<double>(1 - 2 * minuses);
  if (mark == '\0') return {whole, whole};
  const bool may_be_group = after == 3 && before > 0 && before <= 3 && cell[minuses] != '0';
  const double value = whole / powers[after], grouped = may_be_group ? whole : no_number;
  return mark == '.' ? Reading{value, grouped} : Reading{grouped, value};
}

// Just digits and points.
inline bool is_bare_number(std::string_view cell) {
  return cell.find_first_not_of("0123456789.") == std::string_view::npos;
}

// Whether `cell` has digits that its `value` lacks, as "007", "1.10" and a code of 20 digits do.
// "1.0" has not, since programs write whole numbers in that way.
inline bool loses_digits(std::string_view cell, double value) {
  if (cell.size() < 2) return false;
  const bool is_padded =
      (cell[0] == '0' && is_digit(cell[1])) || (cell.back() == '0' && value != std::rint(value));
  return (is_padded || value >= 0x1p53) && !std::isnan(value) && is_bare_number(cell);
}

// Empty, or a word such as NA that is missing in any column.
bool is_missing_text(std::string_view cell);

// That, or a mark such as "-", "?" or #DIV/0! that is missing only among numbers.
bool is_missing_number(std::string_view cell);

// Neither a number nor a missing one.
inline bool is_words(std::string_view cell) {
  return !read_number(cell).is_number() && !is_missing_number(cell);
}

}  // namespace gradus::detail
