// The inner loops of every formula, forward and backward, for every SIMD target.
#include <utility>

#include "kernels/pointwise.hpp"
#include "kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/pointwise_loops.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {
namespace {

using kernels::FormulaLoops;
using kernels::Loops;
using kernels::Stream;

template <class F, class... Short>
constexpr bool is_among = (std::is_same_v<F, Short> || ...);

template <class F>
constexpr bool is_short =
    is_among<F, Same, Add, Sub, Mul, Div, Neg, Square, Sqrt, ChainProduct, FlushSubnormals, Relu>;
template <class F, std::size_t i>
constexpr bool is_short<Gradient<F, i>> = is_short<F> || is_among<F, Tanh, Sigmoid>;

template <class F, class T, class Positions = std::make_index_sequence<F::arity>>
struct Kernel;

template <class F, class T, std::size_t... j>
struct Kernel<F, T, std::index_sequence<j...>> {
  static HWY_FLATTEN void loop(const Stream* operands, std::byte* out, Index count,
                               bool accumulate) {
    const Math<T> m;
    std::array<const T*, F::arity> from{reinterpret_cast<const T*>(operands[j].data)...};
    const std::array<Index, F::arity> steps{operands[j].step * m.lanes...};
    T* to = reinterpret_cast<T*>(out);
    const T* end = to + count;
    // In a short formula the loop itself would cost as much as the arithmetic.
    if constexpr (is_short<F> && m.lanes * sizeof(T) >= 32) {
      constexpr Index times = 4;
      for (; !accumulate && end - to >= times * m.lanes; to += times * m.lanes) {
        std::array<typename Math<T>::Value, times> y;
        for (Index k = 0; k < times; ++k) y[k] = m(F{}, m.load(from[j] + k * steps[j])...);
        for (Index k = 0; k < times; ++k) m.store(y[k], to + k * m.lanes);
        ((from[j] += times * steps[j]), ...);
      }
    }
    for (; to != end; to += m.lanes) {
      const auto y = m(F{}, m.load(from[j])...);
      m.store(accumulate ? m.load(to) + y : y, to);
      ((from[j] += steps[j]), ...);
    }
  }
};

template <class F>
constexpr Loops make_loops() {
  Loops loops{.by_dtype = {nullptr, Kernel<F, float>::loop, Kernel<F, double>::loop},
              .vector_bytes = Math<double>::lanes * Index{8}};
  if constexpr (F::domain != Domain::reals) loops.by_dtype[0] = Kernel<F, std::int64_t>::loop;
  return loops;
}

template <class F, std::size_t i>
constexpr Loops make_gradient_loops() {
  if constexpr (partial_traits<F, i>.needs_loop()) {
    return make_loops<Gradient<F, i>>();
  } else {
    return {};
  }
}

template <class... F>
constexpr auto make_table(FormulaList<F...> /*all*/) {
  return std::array{FormulaLoops{
      make_loops<F>(),
      {make_gradient_loops<F, 0>(), make_gradient_loops<F, 1>(), make_gradient_loops<F, 2>()}}...};
}

constexpr auto table = make_table(AllFormulas{});

const FormulaLoops* formula_table() { return table.data(); }

template <class... Trees>
constexpr auto make_composites(FormulaList<Trees...> /*all*/) {
  return std::array{make_loops<Composite<Trees>>()...};
}

constexpr auto composites = make_composites(AllComposites{});

const Loops* composite_table() { return composites.data(); }

}  // namespace
}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gradus::detail {

HWY_EXPORT(formula_table);
HWY_EXPORT(composite_table);

const kernels::Loops& kernels::composite_loops(std::size_t position) {
  return HWY_DYNAMIC_DISPATCH(composite_table)()[position];
}

const kernels::FormulaLoops& kernels::loops_of(std::size_t position) {
  return HWY_DYNAMIC_DISPATCH(formula_table)()[position];
}

}  // namespace gradus::detail
#endif
