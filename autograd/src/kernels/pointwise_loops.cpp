// The inner loops of every formula, forward and backward, for every SIMD target.
#include <bit>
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

// The chain rule for input i of F, in the form of a formula, so that it runs as one pass.
template <class F, std::size_t i>
struct Gradient {
  static constexpr unsigned reads = partial_traits<F, i>.reads;
  static constexpr std::size_t arity = 1 + std::popcount(reads);
  static constexpr Domain domain = Domain::reals;

  template <class M, std::size_t... j>
  static auto partial(M m, const auto& operands, std::index_sequence<j...> /*all*/) {
    // An operand that the partial does not read is absent, and any other can stand in for it.
    return F::partial(By<i>{}, m, operands[std::popcount(reads & ((2U << j) - 1))]...);
  }

  template <class M>
  static auto value(M m, auto upstream, auto... read) {
    const std::array<typename M::Value, arity> operands{upstream, read...};
    return m(ChainProduct{}, upstream,
             partial(m, operands, std::make_index_sequence<F::arity + 1>()));
  }
};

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
    for (const T* end = to + count; to != end; to += m.lanes) {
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
  if constexpr (partial_traits<F, i>.exists && !partial_traits<F, i>.is_one) {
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

}  // namespace
}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gradus::detail {

HWY_EXPORT(formula_table);

const kernels::FormulaLoops& kernels::loops_of(std::size_t position) {
  return HWY_DYNAMIC_DISPATCH(formula_table)()[position];
}

}  // namespace gradus::detail
#endif
