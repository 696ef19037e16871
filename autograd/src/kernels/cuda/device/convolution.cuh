// Small convolutions, by their definition in kernels/convolution.hpp. Each function gives one term
// of an element of its result: a sum without branches, so that all its loads are started together.
#pragma once

#include "device/pooling.cuh"

namespace gradus::detail {

// `at(u, v)` inside the image, and zero outside.
template <class T>
T padded(Windows rows, Windows columns, I u, I v, auto at) {
  const bool is_inside = rows.has(u) && columns.has(v);
  const T value = at(is_inside ? u : 0, is_inside ? v : 0);
  return is_inside ? value : 0;
}

// Of y at (i, j), from one channel of x.
template <class T>
T taps_of_window(Windows rows, Windows columns, I i, I j, auto x, auto w) {
  T total = 0;
#pragma unroll 7
  for (I p = 0; p < rows.kernel; ++p) {
#pragma unroll 7
    for (I q = 0; q < columns.kernel; ++q) {
      total = ::fma(padded<T>(rows, columns, rows.tap(i, p), columns.tap(j, q), x), w(p, q), total);
    }
  }
  return total;
}

// Of x at (u, v), from one channel of y.
template <class T>
T taps_on_pixel(Windows rows, Windows columns, I u, I v, auto w, auto y) {
  T total = 0;
#pragma unroll 7
  for (I p = 0; p < rows.kernel; ++p) {
#pragma unroll 7
    for (I q = 0; q < columns.kernel; ++q) {
      const I i = rows.window_with(u, p);
      const I j = columns.window_with(v, q);
      const bool exists = i >= 0 && j >= 0;
      const T term = w(p, q) * y(exists ? i : 0, exists ? j : 0);
      total += exists ? term : 0;
    }
  }
  return total;
}

// Of w at (p, q), from row i of one image of y.
template <class T>
T uses_of_tap(Windows rows, Windows columns, I p, I q, I i, auto x, auto y) {
  T total = 0;
#pragma unroll 32
  for (I j = 0; j < columns.count; ++j) {
    total = ::fma(padded<T>(rows, columns, rows.tap(i, p), columns.tap(j, q), x), y(i, j), total);
  }
  return total;
}

}  // namespace gradus::detail
