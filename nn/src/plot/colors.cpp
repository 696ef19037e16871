// The colours of every picture.
#include "plot/colors.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace gradus::detail::colors {
namespace {

// Okabe and Ito's palette, with a grey in place of the yellow that a projector washes out.
constexpr std::array<int, count> palette = {0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7,
                                            0xe69f00, 0x56b4e9, 0x000000, 0x8a919c};

int rgb(plot::Color color) { return palette.at(static_cast<std::size_t>(color)); }

}  // namespace

std::string of(plot::Color color) { return fmt::format("#{:06x}", rgb(color)); }

std::string shade(double strength) {
  const int full = rgb(strength < 0 ? plot::Color::orange : plot::Color::blue);
  const auto channel = [&](int shift) {
    return std::lround(std::lerp(252.0, (full >> shift) & 0xff, std::abs(strength)));
  };
  return fmt::format("#{:02x}{:02x}{:02x}", channel(16), channel(8), channel(0));
}

}  // namespace gradus::detail::colors
