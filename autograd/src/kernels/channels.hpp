// The kernels of batch normalisation. Each x is f32 or f64, [batch, channels, ...], and has
// elements.
#pragma once

#include "base/view.hpp"

namespace gradus::detail::kernels {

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
