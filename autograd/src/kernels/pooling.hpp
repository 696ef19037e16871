// The largest element of each window that slides over the last two axes of an f32 or f64 array.
//
// Window (i, j) holds the elements (u, v) inside the image, for p < kernel[0] and q < kernel[1],
// with
//
//   u = i stride[0] + p dilation[0] - padding[0],  v = j stride[1] + q dilation[1] - padding[1].
//
// Each has at least one. Its winner is its first NaN, or else its first largest element.
#pragma once

#include "base/parallel.hpp"
#include "base/pool.hpp"
#include "kernels/convolution.hpp"

namespace gradus::detail::kernels {

// The positions along one axis that a window has inside the image.
struct Reach {
  Index first, end;
};

// That of window i among `count`, which share an axis as evenly as they can.
constexpr Reach adaptive_reach(Index i, Index count, Index extent) {
  return {i * extent / count, divide_up((i + 1) * extent, count)};
}

// The attributes of the pooling ops, in this order.
struct Pooling {
  Pair kernel, stride, padding, dilation;
  Pair size;  // how many windows there are

  static Pooling from(Sizes a) {
    return {{a[0], a[1]}, {a[2], a[3]}, {a[4], a[5]}, {a[6], a[7]}, {a[8], a[9]}};
  }
  [[nodiscard]] std::array<Index, 10> attributes() const {
    return {kernel[0],  kernel[1],   stride[0],   stride[1], padding[0],
            padding[1], dilation[0], dilation[1], size[0],   size[1]};
  }

  // On the CPU, a stride of 0 asks for windows by `adaptive_reach`.
  [[nodiscard]] bool is_adaptive() const { return stride[0] == 0; }
  [[nodiscard]] pool::Vector<Reach> reaches(int axis, Index extent) const;
};

// The i64 position u * width + v of each winner.
void max_pool_positions(const Pooling& settings, const View& x, const View& out);

// The value of each winner.
void max_pool(const Pooling& settings, const View& x, const View& out);

// Zeros in the shape of x, with each window's element of `upstream` added at its winner.
void max_pool_gradient(const Pooling& settings, const View& x, const View& upstream,
                       const View& out);

}  // namespace gradus::detail::kernels
