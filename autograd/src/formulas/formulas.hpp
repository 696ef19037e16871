// The formulas, for all code that is not specific to a SIMD target.
#pragma once

#include "formulas/formula.hpp"

namespace gradus::detail::formulas {
#include "formulas/all.inc"
}  // namespace gradus::detail::formulas
