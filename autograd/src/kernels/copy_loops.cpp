// Plain loops that copy and convert, which the compiler vectorises for every SIMD target.
#include "kernels/copy_loops.hpp"

#include "kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/copy_loops.cpp"
#include <hwy/foreach_target.h>

#include "kernels/gemm_pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {
namespace {

using kernels::Rectangle;

// The largest part of a transposed rectangle that whole squares fill.
template <class T>
void copy_squares(const T* from, Index from_stride, T* to, Index to_stride, Index rows,
                  Index columns) {
  constexpr Index side = square_side<T>;
  constexpr Index line = 64 / sizeof(T);  // so many rows use up each cache line that is read
  for (Index first = 0; first < rows; first += line) {
    for (Index j = 0; j < columns; j += side) {
      for (Index i = first; i < std::min(first + line, rows); i += side)
        transpose_square(from + j * from_stride + i, from_stride, to + i * to_stride + j,
                         to_stride);
    }
  }
}

template <class From, class To>
void copy_typed(const Rectangle& in, const Rectangle& out, Index rows, Index columns) {
  const From* __restrict from = reinterpret_cast<const From*>(in.first);
  To* __restrict to = reinterpret_cast<To*>(out.first);
  const Index in_step = in.column_stride;
  const Index out_step = out.column_stride;
  Index done_rows = 0;
  Index done_columns = 0;
  if constexpr (std::same_as<From, To> && std::floating_point<To>) {
    if (in.row_stride == 1 && in_step > 1 && out_step == 1) {
      done_rows = rows / square_side<To> * square_side<To>;
      done_columns = columns / square_side<To> * square_side<To>;
      copy_squares(from, in_step, to, out.row_stride, done_rows, done_columns);
    }
  }
  for (Index row = 0; row < rows; ++row, from += in.row_stride, to += out.row_stride) {
    if (out_step == 1 && in_step == 1) {
      for (Index i = 0; i < columns; ++i) to[i] = convert<To>(from[i]);
    } else if (out_step == 1 && in_step == -1) {
      for (Index i = 0; i < columns; ++i) to[i] = convert<To>(from[-i]);
    } else if (out_step == 1 && in_step == 0) {
      const To value = convert<To>(*from);
      for (Index i = 0; i < columns; ++i) to[i] = value;
    } else {
      for (Index i = row < done_rows ? done_columns : 0; i < columns; ++i)
        to[i * out_step] = convert<To>(from[i * in_step]);
    }
  }
}

// A boolean is read as the byte that it is, which vectorises where a bool does not.
template <class To>
constexpr std::array copies_to{copy_typed<std::uint8_t, To>, copy_typed<std::uint8_t, To>,
                               copy_typed<Index, To>, copy_typed<float, To>,
                               copy_typed<double, To>};

void copy_any(const Rectangle& from, const Rectangle& to, Index rows, Index columns) {
  static constexpr std::array copies{copies_to<bool>, copies_to<std::uint8_t>, copies_to<Index>,
                                     copies_to<float>, copies_to<double>};
  copies[static_cast<int>(to.dtype)][static_cast<int>(from.dtype)](from, to, rows, columns);
}

}  // namespace
}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gradus::detail {

HWY_EXPORT(copy_any);

void kernels::copy_rectangle(const Rectangle& from, const Rectangle& to, Index rows,
                             Index columns) {
  HWY_DYNAMIC_DISPATCH(copy_any)(from, to, rows, columns);
}

}  // namespace gradus::detail
#endif
