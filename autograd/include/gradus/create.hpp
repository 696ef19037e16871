// Making tensors from numbers.
#pragma once

#include <cstddef>
#include <gradus/tensor.hpp>
#include <optional>
#include <span>
#include <vector>

namespace gradus {

/// A scalar from a number, or an array from nested braces: `tensor({{1, 2}, {3, 4}})`. A value that
/// an integer dtype cannot hold is an error.
Tensor tensor(const Literal& values, DType dtype = default_dtype(),
              Location where = Location::current());

namespace detail {
// An i64 or f64 scalar that, like the number itself, takes the type of the tensor that it meets.
Tensor number_as_tensor(Number number);
Tensor from_memory(const void* values, std::size_t count, DType dtype, const Shape& shape,
                   Location where);
}  // namespace detail

/// A copy of row-major `values`, in their own element type. Other integer types become i64.
template <class T, std::size_t extent>
  requires detail::Arithmetic<std::remove_const_t<T>>
Tensor from_span(std::span<T, extent> values, const Shape& shape,
                 Location where = Location::current()) {
  using Stored = detail::StoredAs<std::remove_const_t<T>>;
  if constexpr (std::same_as<const T, const Stored>) {
    return detail::from_memory(values.data(), values.size(), detail::dtype_of<Stored>, shape,
                               where);
  } else {
    if constexpr (std::unsigned_integral<T> && sizeof(T) == sizeof(Stored)) {
      for (const T value : values) {
        if (static_cast<Stored>(value) < 0) tensor(value, i64, where);  // which refuses it
      }
    }
    const std::vector<Stored> widened(values.begin(), values.end());
    return from_span(std::span(widened), shape, where);
  }
}

template <detail::Arithmetic T>
Tensor from_span(const std::vector<T>& values, const Shape& shape,
                 Location where = Location::current()) {
  if constexpr (std::same_as<T, bool>) {
    const std::vector<std::uint8_t> bytes(values.begin(), values.end());
    return detail::from_memory(bytes.data(), bytes.size(), boolean, shape, where);
  } else {
    return from_span(std::span(values), shape, where);
  }
}

/// A tensor whose elements are all `value`, all 0, or all 1.
Tensor full(const Shape& shape, Number value, DType dtype = default_dtype(),
            Location where = Location::current());
Tensor zeros(const Shape& shape, DType dtype = default_dtype(),
             Location where = Location::current());
Tensor ones(const Shape& shape, DType dtype = default_dtype(),
            Location where = Location::current());

/// The same with the shape, the dtype and the device of `t`.
Tensor full_like(const Tensor& t, Number value, Location where = Location::current());
Tensor zeros_like(const Tensor& t, Location where = Location::current());
Tensor ones_like(const Tensor& t, Location where = Location::current());

/// Zeros of any shape, with the dtype and the device of `t`.
Tensor new_zeros(const Tensor& t, const Shape& shape, Location where = Location::current());

/// The numbers from `start` (or 0) up to but not including `stop`, `step` (or 1) apart. Without a
/// dtype, integers give i64 and anything else the default float type.
Tensor arange(Number stop, std::optional<DType> dtype = {}, Location where = Location::current());
Tensor arange(Number start, Number stop, std::optional<DType> dtype = {},
              Location where = Location::current());
Tensor arange(Number start, Number stop, Number step, std::optional<DType> dtype = {},
              Location where = Location::current());

/// `steps` evenly spaced numbers from `start` to `stop`, both included.
Tensor linspace(double start, double stop, Integer steps, DType dtype = default_dtype(),
                Location where = Location::current());

/// Ones on the diagonal and zeros elsewhere, of shape [n, n] or [rows, columns].
Tensor eye(Integer n, DType dtype = default_dtype(), Location where = Location::current());
Tensor eye(Integer rows, Integer columns, DType dtype = default_dtype(),
           Location where = Location::current());

}  // namespace gradus
