// Giving each row, or each channel, of an f32 or f64 array a mean of 0 and a variance of 1.
#pragma once

#include "base/view.hpp"

namespace gradus::detail::kernels {

// The function (x - mean) / sqrt(variance + eps) * weight + bias along the last axis of x.
struct Standardization {
  // The gradients of the weight and the bias come as one pair of sums for each so many rows.
  static constexpr Index rows_per_sum = 32;

  const View& x;
  double eps;
  const View* weight = nullptr;  // both or neither
  const View* bias = nullptr;
};

// Writes its value, or with an `upstream` the gradient of x and after that any pairs of sums.
void standardize(const Standardization& function, const View* upstream, const View& out);

// In the others, x is [batch, channels, ...], and has elements.

// Writes [2, channels]: the mean and the variance of each channel.
void channel_moments(const View& x, const View& out);

// Writes [2, channels]: the sums of `upstream`, and of `upstream` times x - centre.
void channel_sums(const View& x, const View& centre, const View& upstream, const View& out);

// In a gradient the product is the chain rule's, in which zero wins.
enum class Rescaling : std::uint8_t { value, gradient, added_gradient };

// Writes or adds (x - centre) scale + shift.
void rescale_channels(const View& x, const View& centre, const View& scale, const View& shift,
                      const View& out, Rescaling kind);

}  // namespace gradus::detail::kernels
