// The one form of copy that is compiled for each SIMD target.
#pragma once

#include "base/view.hpp"

namespace gradus::detail::kernels {

// Where the elements of a rectangle lie.
struct Rectangle {
  std::byte* first;
  DType dtype;
  Index row_stride, column_stride;
};

// Copies and converts. The two must not overlap.
void copy_rectangle(const Rectangle& from, const Rectangle& to, Index rows, Index columns);

}  // namespace gradus::detail::kernels
