// Copying a panel of a matrix into the order in which the product's inner loop reads it.

#if defined(GRADUS_GEMM_PACK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GRADUS_GEMM_PACK_INL
#undef GRADUS_GEMM_PACK_INL
#else
#define GRADUS_GEMM_PACK_INL
#endif

#include <hwy/highway.h>

#include <cstring>

#include "kernels/gemm.hpp"

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// The side of the square that fits the 128-bit blocks within which vectors shuffle cheaply.
template <class T>
inline constexpr Index square_side = HWY_TARGET == HWY_SCALAR ? 1 : 16 / sizeof(T);

template <class T>
HWY_INLINE void transpose_square(const T* from, Index from_stride, T* to, Index to_stride,
                                 const T* start = nullptr, Index start_stride = 0) {
#if HWY_TARGET == HWY_SCALAR
  static_cast<void>(from_stride + to_stride + start_stride);
  *to = start != nullptr ? *start + *from : *from;
#else
  constexpr Index side = square_side<T>;
  const hn::Full128<T> tag;
  std::array<hn::Vec128<T>, side> rows{};
  for (Index i = 0; i < side; ++i) rows[i] = hn::LoadU(tag, from + i * from_stride);
  // log2(side) perfect shuffles make a transposition.
  for (Index done = 1; done < side; done *= 2) {
    const auto before = rows;
    for (Index i = 0; i < side / 2; ++i) {
      rows[2 * i] = hn::InterleaveLower(tag, before[i], before[i + side / 2]);
      rows[2 * i + 1] = hn::InterleaveUpper(tag, before[i], before[i + side / 2]);
    }
  }
  for (Index i = 0; start != nullptr && i < side; ++i) {
    rows[i] = hn::Add(rows[i], hn::LoadU(tag, start + i * start_stride));
  }
  for (Index i = 0; i < side; ++i) hn::StoreU(rows[i], tag, to + i * to_stride);
#endif
}

// Copies [depth, columns] of `from` to rows that lie `width` apart, and pads them with zeros.
template <Index width, class T>
void pack_panel(kernels::Matrix<const T> from, Index depth, Index columns, T* HWY_RESTRICT to) {
  if (columns == width && from.column_stride == 1) {
    for (Index p = 0; p < depth; ++p)
      std::memcpy(to + p * width, &from.at(p, 0), width * sizeof(T));
    return;
  }
  for (Index p = 0; columns < width && p < depth; ++p) std::fill_n(to + p * width, width, T{0});
  constexpr Index side = square_side<T>;
  const Index square_columns = from.row_stride == 1 ? columns / side * side : 0;
  const Index square_depth = depth / side * side;
  for (Index p = 0; p < square_depth && square_columns > 0; p += side) {
    for (Index j = 0; j < square_columns; j += side) {
      transpose_square(&from.at(p, j), from.column_stride, to + p * width + j, width);
    }
  }
  for (Index j = 0; j < columns; ++j) {
    for (Index p = j < square_columns ? square_depth : 0; p < depth; ++p) {
      to[p * width + j] = from.at(p, j);
    }
  }
}

// The same for any number of columns, one panel after another.
template <Index width, class T>
void pack_panels(kernels::Matrix<const T> from, Index depth, Index columns, T* to) {
  // So many rows at a time are read from end to end, which the processor can foresee.
  const Index rows = from.column_stride == 1 ? 32 : depth;
  for (Index p = 0; p < depth; p += rows) {
    for (Index j = 0; j < columns; j += width) {
      pack_panel<width>(from.from(p, j), std::min(rows, depth - p), std::min(width, columns - j),
                        to + j * depth + p * width);
    }
  }
}

// c = start + the transpose of the dense [n, m] matrix `turned`.
template <class T>
void store_transposed(const T* turned, const kernels::Gemm<T> product) {
  constexpr Index side = square_side<T>;
  const Index rows = product.m / side * side;
  const Index columns = product.n / side * side;
  for (Index j = 0; j < columns; j += side) {
    for (Index i = 0; i < rows; i += side) {
      transpose_square(turned + j * product.m + i, product.m, &product.c.at(i, j),
                       product.c.row_stride, product.start.from(i, j).data,
                       product.start.row_stride);
    }
  }
  for (Index i = 0; i < product.m; ++i) {
    for (Index j = i < rows ? columns : 0; j < product.n; ++j) {
      const T sum = turned[j * product.m + i];
      product.c.at(i, j) = product.start.data != nullptr ? product.start.at(i, j) + sum : sum;
    }
  }
}

}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
