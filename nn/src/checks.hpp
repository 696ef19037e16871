// Checks of arguments that several parts of the library share. They fail in the current Call.
#pragma once

#include <cmath>
#include <gradus/extend.hpp>
#include <string_view>

namespace gradus::detail {

inline void require_non_negative(std::string_view name, double value) {
  if (!std::isfinite(value) || value < 0) {
    extend::fail("{} must be finite and not negative, but is {}", name, value);
  }
}

inline void require_floating(std::string_view name, DType dtype) {
  if (!is_floating(dtype)) extend::fail("{} must be f32 or f64, but is {}", name, dtype);
}

}  // namespace gradus::detail
