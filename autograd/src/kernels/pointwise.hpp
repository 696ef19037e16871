// Running a formula over arrays.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "base/view.hpp"
#include "formulas/formula.hpp"

namespace gradus::detail::kernels {

// A gradient's operands are the upstream gradient, the inputs and the result.
inline constexpr std::size_t max_operands = max_arity + 2;

// A fused kernel runs each of its loops on this much, which keeps them all in the L1 cache.
inline constexpr Index tile_bytes = 2048;

// Contiguous elements, or, if `step` is 0, one vector that is read again and again.
struct Stream {
  const std::byte* data;
  Index step;
};

// An inner loop. `count` is a multiple of the vector's length.
using Loop = void (*)(const Stream* operands, std::byte* out, Index count, bool accumulate);

// One function's loops on the current SIMD target.
struct Loops {
  std::array<Loop, 3> by_dtype;  // i64, f32 and f64; null where the function has none
  Index vector_bytes;
};

// A formula's value, and for each input the product of the upstream gradient and the partial. The
// operands of such a product are the upstream gradient and then those that the partial reads.
struct FormulaLoops {
  Loops value;
  std::array<Loops, max_arity> gradient;
};

// One of those functions, by name.
struct Function {
  static constexpr std::size_t value = max_arity;

  std::size_t formula;        // its position in AllFormulas
  std::size_t input = value;  // or the input whose gradient it is

  bool operator==(const Function&) const = default;
};

// The loops of the formula at `position` in AllFormulas.
const FormulaLoops& loops_of(std::size_t position);

// The loops of the tree at `position` in AllComposites.
const Loops& composite_loops(std::size_t position);

inline const Loops& loops_of(Function function) {
  const FormulaLoops& all = loops_of(function.formula);
  return function.input == Function::value ? all.value : all.gradient[function.input];
}

// Broadcasts the operands to the shape of `out`, computes in `dtype`, and stores or adds the
// result. An operand may be `out` itself. `cost` is the work per element, as parallel_for counts
// it.
void map(Function function, DType dtype, std::span<const View* const> operands, const View& out,
         bool accumulate, Index cost);

}  // namespace gradus::detail::kernels
