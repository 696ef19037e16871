// The line search of Nocedal and Wright's Numerical Optimization: bracket a good step, then zoom
// in.
#include "optim/line_search.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gradus::detail {
namespace {

// The minimum within [least, most] of the cubic that has the losses and slopes of `a` and `b`.
double cubic_minimum(const LinePoint& a, const LinePoint& b, double least, double most) {
  const double d1 = a.slope + b.slope - 3 * (a.loss - b.loss) / (a.t - b.t);
  const double d2 = std::copysign(std::sqrt(d1 * d1 - a.slope * b.slope), b.t - a.t);
  const double t = b.t - (b.t - a.t) * (b.slope + d2 - d1) / (b.slope - a.slope + 2 * d2);
  // NaN means that the cubic has no minimum, or that a loss was not finite.
  return std::isnan(t) ? (least + most) / 2 : std::clamp(t, least, most);
}

struct WolfeSearch {
  // A loss that is NaN is not low enough, so the search backs away from it.
  [[nodiscard]] bool is_low_enough(const LinePoint& point) const {
    return point.loss <= start.loss + 1e-4 * point.t * start.slope;
  }
  [[nodiscard]] bool is_flat_enough(const LinePoint& point) const {
    return std::abs(point.slope) <= -0.9 * start.slope;
  }

  // Lengthens the step until it is good, or a good one must lie behind it.
  LinePoint extend(double t) {
    LinePoint before = start, point = evaluate(t);
    for (int tries = 0; tries_left > 0; ++tries, --tries_left) {
      if (!is_low_enough(point) || (tries > 1 && point.loss >= before.loss))
        return zoom(before, point);
      if (is_flat_enough(point)) return point;
      if (point.slope >= 0) return zoom(before, point);
      t = cubic_minimum(before, point, point.t + 0.01 * (point.t - before.t), 10 * point.t);
      before = std::exchange(point, evaluate(t));
    }
    return point.loss < start.loss ? point : start;
  }

  LinePoint zoom(LinePoint low, LinePoint high) {
    if (high.loss < low.loss) std::swap(low, high);
    bool was_near_an_end = false;
    for (; tries_left > 0 && std::abs(high.t - low.t) >= resolution; --tries_left) {
      const double least = std::min(low.t, high.t), most = std::max(low.t, high.t);
      double t = cubic_minimum(low, high, least, most);
      // A try near an end hardly narrows the bracket, so two in a row are not allowed.
      const double margin = 0.1 * (most - least);
      const bool is_near_an_end = std::min(most - t, t - least) < margin;
      const bool is_pushed_in = is_near_an_end && (was_near_an_end || t == least || t == most);
      if (is_pushed_in) t = std::clamp(t, least + margin, most - margin);
      was_near_an_end = is_near_an_end && !is_pushed_in;

      const LinePoint point = evaluate(t);
      if (!is_low_enough(point) || point.loss >= low.loss) {
        high = point;
        if (high.loss < low.loss) std::swap(low, high);
      } else if (is_flat_enough(point)) {
        return point;
      } else {
        if (point.slope * (high.t - low.t) >= 0) high = low;
        low = point;
      }
    }
    return low;
  }

  const std::function<LinePoint(double)>& evaluate;
  const LinePoint& start;
  std::int64_t tries_left;
  double resolution;
};

}  // namespace

LinePoint strong_wolfe(const std::function<LinePoint(double)>& evaluate, const LinePoint& start,
                       double t, std::int64_t max_tries, double resolution) {
  return WolfeSearch{evaluate, start, max_tries, resolution}.extend(t);
}

}  // namespace gradus::detail
