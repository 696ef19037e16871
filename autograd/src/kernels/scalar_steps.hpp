// Formulas as the steps of a program on plain numbers.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/pointwise.hpp"

namespace gradus::detail::kernels {

struct ScalarStep {
  using Run = void (*)(const ScalarStep& step, double* registers);

  Run run;
  std::uint32_t result;
  std::array<std::uint32_t, max_operands> operands;
};

// `function`, computing in f32 or f64.
ScalarStep::Run scalar_step(Function function, DType dtype);

}  // namespace gradus::detail::kernels
