// What a replay must know of a random draw.
#pragma once

#include <cstdint>

namespace gradus::detail {

// The positions of a draw's attributes. The lane is in the key already, and is there for a replay
// to put into its own keys.
enum DrawAttribute : std::uint8_t {
  draw_key,
  draw_dtype,
  draw_low,
  draw_high,
  draw_device,
  draw_lane,
  draw_shape,  // and on to the end
};

}  // namespace gradus::detail
