// The one form of reduction that is written in SIMD.
#pragma once

#include "kernels/reduce.hpp"

namespace gradus::detail::kernels {

// A dense array seen as [outer, length, inner], to be reduced along its middle axis.
struct Slabs {
  Index outer = 1, length = 1, inner = 1;
};

// `dtype` is i64, f32 or f64, and no size is 0.
void reduce_slabs(Reducer reducer, DType dtype, const std::byte* in, Slabs slabs, std::byte* out);

}  // namespace gradus::detail::kernels
