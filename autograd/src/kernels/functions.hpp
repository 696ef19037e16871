// From a formula to the name by which kernels know it.
#pragma once

#include "formulas/formulas.hpp"
#include "kernels/pointwise.hpp"

namespace gradus::detail::kernels {

template <class F>
inline constexpr Function function_of{formulas::AllFormulas::position<F>};
template <class F, std::size_t i>
inline constexpr Function function_of<formulas::Gradient<F, i>>{function_of<F>.formula, i};

}  // namespace gradus::detail::kernels
