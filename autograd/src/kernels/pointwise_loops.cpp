// The inner loops of every formula, forward and backward, for every SIMD target.
#include <hwy/cache_control.h>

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
constexpr bool is_short = is_among<F, void, Any, Steady, Same, Add, Sub, Mul, Div, Neg, Square,
                                   Sqrt, ChainProduct, FlushSubnormals, Relu>;
template <class F, std::size_t i>
constexpr bool is_short<Gradient<F, i>> = is_short<F> || is_among<F, Tanh, Sigmoid>;
template <class... F>
constexpr bool are_short = std::min({is_short<F>...});
template <class F, class Left, class Right>
constexpr bool is_short<Of<F, Left, Right>> = !is_among<F, Div, Sqrt> && are_short<F, Left, Right>;
template <class Tree>
constexpr bool is_short<Composite<Tree>> = is_short<Tree>;

template <class F>
constexpr unsigned numbers_in = 0;
template <class Tree>
constexpr unsigned numbers_in<Composite<Tree>> = Tree::numbers;

template <class F, class T, class Positions = std::make_index_sequence<F::arity>>
struct Kernel;

template <class F, class T, std::size_t... j>
struct Kernel<F, T, std::index_sequence<j...>> {
  using Value = typename Math<T>::Value;
  static constexpr Math<T> m{};
  static constexpr std::array is_number{(numbers_in<F> >> j & 1U) != 0 ...};

  // In a short formula the loop itself would cost as much as the arithmetic.
  static constexpr Index times = is_short<F> || numbers_in<F> != 0 ? 4 : 1;

  static HWY_FLATTEN void loop(const Stream* operands, std::byte* out, Index count,
                               bool accumulate) {
    std::array<const T*, F::arity> from{reinterpret_cast<const T*>(operands[j].data)...};
    const std::array<Index, F::arity> steps{operands[j].step * m.lanes...};
    T* to = reinterpret_cast<T*>(out);
    const T* end = to + count;
    if constexpr (times > 1 && m.lanes * sizeof(T) >= 32) {
      constexpr auto is_usual = [](std::size_t i, Index step) {
        return (step == 0) == is_number[i];
      };
      if (!accumulate && (numbers_in<F> == 0 || (is_usual(j, steps[j]) && ...))) {
        const std::array<Value, F::arity> numbers{Value(is_number[j] ? *from[j] : T{})...};
        const std::array<Index, F::arity> by{numbers_in<F> == 0 ? steps[j]
                                             : is_number[j]     ? 0
                                                                : m.lanes...};
        for (; end - to >= times * m.lanes; to += times * m.lanes) {
          std::array<Value, times> y;
          for (Index k = 0; k < times; ++k) {
            if (!is_short<F> && k % 2 == 0)
              ((is_number[j] ? void() : prefetch(from[j] + k * by[j])), ...);
            y[k] = m(F{}, (is_number[j] ? numbers[j] : m.load(from[j] + k * by[j]))...);
          }
          for (Index k = 0; k < times; ++k) m.store(y[k], to + k * m.lanes);
          ((from[j] += times * by[j]), ...);
        }
      }
    }
    for (; to != end; to += m.lanes) {
      if constexpr (!is_short<F>) (prefetch(from[j]), ...);
      const auto y = m(F{}, m.load(from[j])...);
      m.store(accumulate ? m.load(to) + y : y, to);
      ((from[j] += steps[j]), ...);
    }
  }

  // A long formula leaves the memory idle, which meanwhile can bring the next tile.
  static HWY_INLINE void prefetch(const T* now) {
    hwy::Prefetch(now + kernels::tile_bytes / sizeof(T));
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
