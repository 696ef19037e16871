// One product of two matrices, the form of matmul that is written in SIMD.
#pragma once

#include "base/view.hpp"

namespace gradus::detail::kernels {

template <class T>
struct Matrix {
  T* data;
  Index row_stride, column_stride;

  [[nodiscard]] T& at(Index row, Index column) const {
    return data[row * row_stride + column * column_stride];
  }
  [[nodiscard]] Matrix from(Index row, Index column) const {
    return {data == nullptr ? nullptr : &at(row, column), row_stride, column_stride};
  }
  [[nodiscard]] Matrix transposed() const { return {data, column_stride, row_stride}; }
};

// c [m, n] = start + a [m, k] b [k, n]. `start` is absent, a repeated row, or c itself. The rows of
// c and of start are contiguous, except in what transposed() gives.
template <class T>
struct Gemm {
  Index m, n, k;
  Matrix<const T> a, b, start;
  Matrix<T> c;

  [[nodiscard]] Gemm rows(Index begin, Index end) const {
    return {end - begin, n, k, a.from(begin, 0), b, start.from(begin, 0), c.from(begin, 0)};
  }
  [[nodiscard]] Gemm columns(Index begin, Index end) const {
    return {m, end - begin, k, a, b.from(0, begin), start.from(0, begin), c.from(0, begin)};
  }
  // c' = start' + b' a'
  [[nodiscard]] Gemm transposed() const {
    return {n, m, k, b.transposed(), a.transposed(), start.transposed(), c.transposed()};
  }
};

// A multiply-add in a product costs about this fraction of parallel_for's unit of work.
inline constexpr Index multiply_adds_per_unit = 8;

// Whether c is small beside a and b, as a weight's gradient is beside a long batch. Threads then
// share the sum over k, so that each reads only the rows of the batch that it computed itself.
constexpr bool is_deep(Index m, Index n, Index k) { return k * (m + n) >= 6 * m * n; }

template <class T>
using GemmRoutine = void (*)(const Gemm<T>& product);

// The way to compute any product with these sizes and strides, of which no size may be 0.
GemmRoutine<float> routine_for(const Gemm<float>& product);
GemmRoutine<double> routine_for(const Gemm<double>& product);

template <class T>
void gemm(const Gemm<T>& product) {
  routine_for(product)(product);
}

}  // namespace gradus::detail::kernels
