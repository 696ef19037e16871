// The step of every formula, forward and backward.
#include "kernels/scalar_steps.hpp"

#include "formulas/formulas.hpp"
#include "formulas/scalar_math.hpp"

namespace gradus::detail::kernels {
namespace {

using ByDtype = std::array<ScalarStep::Run, 2>;

template <class F, class T>
void run_step(const ScalarStep& step, double* registers) {
  [&]<std::size_t... j>(std::index_sequence<j...>) {
    registers[step.result] = ScalarMath<T>{}(F{}, registers[step.operands[j]]...);
  }(std::make_index_sequence<F::arity>());
}

template <class F, std::size_t i>
constexpr ByDtype steps_of() {
  if constexpr (i == Function::value) {
    return {run_step<F, float>, run_step<F, double>};
  } else if constexpr (partial_traits<F, i>.needs_loop()) {
    return steps_of<formulas::Gradient<F, i>, Function::value>();
  } else {
    return {};
  }
}

template <class... F>
constexpr auto step_table(FormulaList<F...> /*all*/) {
  return std::array{
      std::array{steps_of<F, 0>(), steps_of<F, 1>(), steps_of<F, 2>(), steps_of<F, 3>()}...};
}

}  // namespace

ScalarStep::Run scalar_step(Function function, DType dtype) {
  static constexpr auto table = step_table(formulas::AllFormulas{});
  return table[function.formula][function.input][dtype == f64 ? 1 : 0];
}

}  // namespace gradus::detail::kernels
