// Finding how far to go along a direction of descent.
#pragma once

#include <cstdint>
#include <functional>
#include <gradus/tensor.hpp>

namespace gradus::detail {

// What was found at distance `t` along the line.
struct LinePoint {
  double t = 0, loss = 0, slope = 0;
  Tensor gradient;
};

// Searches from `start`, at 0, for a point that meets the strong Wolfe conditions, and tries `t`
// first. After `max_tries` more, or within a `resolution` of t, it settles for the lowest so far.
LinePoint strong_wolfe(const std::function<LinePoint(double)>& evaluate, const LinePoint& start,
                       double t, std::int64_t max_tries, double resolution);

}  // namespace gradus::detail
