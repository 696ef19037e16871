// The colours of every picture.
#pragma once

#include <gradus/plot.hpp>
#include <string>
#include <string_view>

namespace gradus::detail::colors {

inline constexpr std::string_view ink = "#1c2430";
inline constexpr std::string_view faint_ink = "#49525f";
inline constexpr std::string_view frame = "#7b8594";
inline constexpr std::string_view grid = "#e4e8ed";
inline constexpr std::string_view missing = "#9aa1ab";

inline constexpr int count = static_cast<int>(plot::Color::grey) + 1;

std::string of(plot::Color color);

// From orange at -1, through near white at 0, to blue at 1.
std::string shade(double strength);

}  // namespace gradus::detail::colors
