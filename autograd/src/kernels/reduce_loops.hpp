// The one form of reduction that is written in SIMD.
#pragma once

#include "kernels/reduce.hpp"

namespace gradus::detail::kernels {

// A dense array seen as [outer, length, inner], to be reduced along its middle axis.
struct Slabs {
  Index outer = 1, length = 1, inner = 1;
};

// Takes the last group of neighbouring reduced axes out of `axes`, and sets their sizes to 1.
Slabs take_last_group(Layout& layout, Axes& axes);

// No size may be 0.
using SlabLoop = void (*)(const std::byte* in, const Slabs& slabs, std::byte* out);

// `dtype` is i64, f32 or f64, or for max and min any.
SlabLoop slab_loop(Reducer reducer, DType dtype);

}  // namespace gradus::detail::kernels
