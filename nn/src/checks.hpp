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

inline void require_above_zero(std::string_view name, double value) {
  if (!std::isfinite(value) || value <= 0) {
    extend::fail("{} must be finite and above 0, but is {}", name, value);
  }
}

inline void require_finite(std::string_view name, double value) {
  if (!std::isfinite(value)) extend::fail("{} must be finite, but is {}", name, value);
}

inline void require_at_least(std::string_view name, std::int64_t value, std::int64_t least) {
  if (value < least) extend::fail("{} must be at least {}, but is {}", name, least, value);
}

inline void require_fraction(std::string_view name, double value) {
  const bool is_within = value >= 0 && value <= 1;
  if (!is_within) extend::fail("{} must be in [0, 1], but is {}", name, value);
}

inline void require_last_axis(std::string_view name, const Tensor& x, std::int64_t size) {
  if (x.rank() == 0 || x.shape()[-1] != size) {
    extend::fail("{} must have the shape [..., {}], but has {}", name, size, x.shape());
  }
}

inline void require_floating(std::string_view name, DType dtype) {
  if (!is_floating(dtype)) extend::fail("{} must be f32 or f64, but is {}", name, dtype);
}

}  // namespace gradus::detail
