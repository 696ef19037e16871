// The rectangle between a panel's axes, and the things that are drawn in it.
#pragma once

#include <algorithm>
#include <cmath>
#include <gradus/plot.hpp>
#include <vector>

#include "plot/scale.hpp"
#include "plot/svg.hpp"

namespace gradus::detail {

inline constexpr Font tick_font = {.size = 15, .color = colors::faint_ink};

struct Frame {
  Scale x, y;
  Point size;

  // From the frame's top left corner. Viewers draw nothing at coordinates far beyond the page.
  [[nodiscard]] Point place(double x_value, double y_value) const {
    constexpr double far = 1e3;
    return {size.x * std::clamp(x.fraction(x_value), -far, far),
            size.y * std::clamp(1 - y.fraction(y_value), -far, far)};
  }
};

inline bool is_placed(Point point) { return !std::isnan(point.x) && !std::isnan(point.y); }

// The width of the longest label of a vertical axis.
inline double labels_width(const Scale& scale) {
  double widest = 0;
  for (const auto& tick : scale.ticks())
    widest = std::max(widest, text_width(tick.label, tick_font));
  return widest;
}

}  // namespace gradus::detail
