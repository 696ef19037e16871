// The convolution of [batch, channels, height, width] images, and its two transposes.
//
// With x [N, C, H, W], w [O, C / groups, KH, KW] and y [N, O, OH, OW], all three are gradients of
//
//   sum of y[n, o, i, j] w[o, c, p, q] x[n, c + first channel of o's group, u, v],
//   u = i stride[0] + p dilation[0] - padding[0],  v = j stride[1] + q dilation[1] - padding[1],
//
// in which x is zero outside the image. The arrays have one dtype, f32 or f64; the result is dense.
#pragma once

#include <array>

#include "base/view.hpp"

namespace gradus::detail::kernels {

using Pair = std::array<Index, 2>;  // for the height and the width

// The attributes of all three ops, in this order.
struct Convolution {
  Pair stride, padding, dilation;
  Index groups;
  Pair size;  // of the last two axes of the op's result

  static Convolution from(Sizes a) {
    return {{a[0], a[1]}, {a[2], a[3]}, {a[4], a[5]}, a[6], {a[7], a[8]}};
  }
  [[nodiscard]] std::array<Index, 9> attributes() const {
    return {stride[0],   stride[1], padding[0], padding[1], dilation[0],
            dilation[1], groups,    size[0],    size[1]};
  }
};

// Each writes its last argument.
void convolve(const Convolution& settings, const View& x, const View& w, const View& y);
void convolve_to_input(const Convolution& settings, const View& w, const View& y, const View& x);
void convolve_to_weight(const Convolution& settings, const View& x, const View& y, const View& w);

}  // namespace gradus::detail::kernels
