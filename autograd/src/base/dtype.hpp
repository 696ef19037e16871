// From a dtype to the C++ type of its elements, and conversions between those.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <gradus/dtype.hpp>
#include <limits>

#include "base/convert.hpp"

namespace gradus::detail {

constexpr std::int64_t size_of(DType dtype) { return dtype == f32 ? 4 : dtype <= u8 ? 1 : 8; }

// The type in which an op that needs fractions computes on `dtype`.
inline DType floating(DType dtype) { return is_floating(dtype) ? dtype : default_dtype(); }

// Calls `action(T{})`, where T is the element type of `dtype`.
template <class Action>
constexpr auto with_element_type(DType dtype, Action action) {
  if (dtype == f32) return action(float{});
  if (dtype == f64) return action(double{});
  if (dtype == i64) return action(std::int64_t{});
  if (dtype == u8) return action(std::uint8_t{});
  return action(bool{});
}

// Fails unless `dtype` is f32 or f64. `what` is the subject of the message.
void require_floating(DType dtype, const char* what);

}  // namespace gradus::detail
