// Reductions along any axes.
#pragma once

#include <cstdint>

#include "base/view.hpp"

namespace gradus::detail::kernels {

enum class Reducer : std::uint8_t { sum, prod, max, min };

// Combines `in` along `axes` into the dense `out`. Max and min need at least one element each.
void reduce(Reducer reducer, const View& in, Axes axes, const View& out);

// The position of the first max or min, or of the first NaN, along neighbouring `axes`.
void find_extreme(Reducer reducer, const View& in, Axes axes, const View& out);

}  // namespace gradus::detail::kernels
