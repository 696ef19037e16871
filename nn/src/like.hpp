// Tensors made after the pattern of another: with its dtype, and by default its shape.
#pragma once

#include <gradus/create.hpp>
#include <gradus/random.hpp>

namespace gradus::detail {

inline Tensor new_zeros(const Tensor& pattern, const Shape& shape) {
  return zeros(shape, pattern.dtype());
}

// The i64 numbers from 0 up to `count`, to index `pattern` with.
inline Tensor new_positions(const Tensor& /*pattern*/, std::int64_t count) { return arange(count); }

inline Tensor zeros_as(const Tensor& pattern) { return new_zeros(pattern, pattern.shape()); }
inline Tensor rand_as(const Tensor& pattern) { return rand(pattern.shape(), pattern.dtype()); }
inline Tensor randn_as(const Tensor& pattern) { return randn(pattern.shape(), pattern.dtype()); }

}  // namespace gradus::detail
