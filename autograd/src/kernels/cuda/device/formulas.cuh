// The formulas, as the GPU runs them: on one plain number in each thread.
#pragma once

#include "base/convert.hpp"
#include "formulas/formulas.hpp"
#include "formulas/scalar_math.hpp"

namespace gradus::detail {

template <std::size_t position, class First, class... Rest>
auto pick(FormulaList<First, Rest...> /*all*/) {
  if constexpr (position == 0) {
    return First{};
  } else {
    return pick<position - 1>(FormulaList<Rest...>{});
  }
}

template <std::size_t position>
using FormulaAt = decltype(pick<position>(formulas::AllFormulas{}));

// The formula F, in the type T.
template <class F, class T>
struct Apply {
  T operator()(auto... x) const { return ScalarMath<T>{}(F{}, x...); }
};

}  // namespace gradus::detail
