// Seeded random tensors.
#pragma once

#include <cstdint>
#include <gradus/tensor.hpp>

namespace gradus {

/// Restarts the random stream. A seed gives the same numbers at any thread count. A program that
/// sets none runs with seed 0.
void manual_seed(std::uint64_t seed);

/// Uniform on [0, 1).
Tensor rand(const Shape& shape, DType dtype = default_dtype(),
            Location where = Location::current());

/// Normal, with mean 0 and standard deviation 1.
Tensor randn(const Shape& shape, DType dtype = default_dtype(),
             Location where = Location::current());

/// The same with the shape, the dtype and the device of `t`. A GPU draws what the CPU would.
Tensor rand_like(const Tensor& t, Location where = Location::current());
Tensor randn_like(const Tensor& t, Location where = Location::current());

/// Uniform i64 from `low` (or 0) up to but not including `high`.
Tensor randint(Integer high, const Shape& shape, Location where = Location::current());
Tensor randint(Integer low, Integer high, const Shape& shape, Location where = Location::current());

/// The i64 numbers 0 to n - 1 in random order.
Tensor randperm(Integer n, Location where = Location::current());

}  // namespace gradus
