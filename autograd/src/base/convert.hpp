// Converting one element to another type.
#pragma once

#include <cmath>
#include <concepts>
#include <limits>

namespace gradus::detail {

// A cast that is defined everywhere: a float stops at an integer type's limits, and NaN gives 0.
template <class To, class From>
To convert(From value) {
  if constexpr (std::floating_point<From> && std::integral<To> && !std::same_as<To, bool>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(value)) return 0;
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
  }
  return static_cast<To>(value);
}

}  // namespace gradus::detail
