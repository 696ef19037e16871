// From a formula to the name by which kernels know it.
#pragma once

#include "formulas/formulas.hpp"
#include "kernels/pointwise.hpp"

namespace gradus::detail::kernels {

template <class F>
inline constexpr Function function_of{formulas::AllFormulas::position<F>};

}  // namespace gradus::detail::kernels
