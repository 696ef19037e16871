// Drawing lines and scatters, and their samples in a legend.
#pragma once

#include "plot/frame.hpp"

namespace gradus::detail {

inline constexpr double sample_width = 26;

// Returns whether any of its points has a place on the axes.
bool draw_series(Svg& svg, const Frame& frame, const plot::Panel::Series& series);

// A stretch of the line, or one marker, `sample_width` wide from `left`.
void draw_sample(Svg& svg, Point left, const plot::Panel::Series& series);

}  // namespace gradus::detail
