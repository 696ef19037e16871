// A tensor's elements as plain bytes, for file formats and for messages between processes.
#pragma once

#include <cstddef>
#include <functional>
#include <gradus/tensor.hpp>
#include <span>

namespace gradus::extend {

/// The bytes that one element takes.
std::size_t element_size(DType dtype);

/// A new tensor on the CPU, whose row-major elements `fill` writes straight into its memory. It
/// must write all of them, and a boolean as 0 or 1.
Tensor from_bytes(const Shape& shape, DType dtype,
                  const std::function<void(std::span<std::byte>)>& fill,
                  Location where = Location::current());

/// Shows `look` the row-major elements of `t`. They are copied only if they have gaps or are on a
/// GPU.
void with_bytes(const Tensor& t, const std::function<void(std::span<const std::byte>)>& look,
                Location where = Location::current());

}  // namespace gradus::extend
