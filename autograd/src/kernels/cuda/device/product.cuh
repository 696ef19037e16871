// One block's part of a product of small matrices, every size of which is known when it is
// compiled.
//
// Each thread sums every `slices`-th term of a few rows and columns in its registers, and the
// slices then meet in shared memory. The time goes into waiting for memory, so a thread starts as
// many loads as it can before it uses any. Beyond the matrix it repeats the last row or column.
#pragma once

#include "device/tiles.cuh"

namespace gradus::detail {

// A load from a constant distance after `first` needs no register for its address.
template <class T, I row_stride, I column_stride>
struct Matrix {
  const T& operator()(I row, I column) const {
    return first[row * row_stride + column * column_stride];
  }
  Matrix from(I row, I column) const { return {&(*this)(row, column)}; }

  const T* first;
};

template <class T, int rows, int columns>
struct Sums {
  void add(const T* a, const T* b) {
#pragma unroll
    for (int i = 0; i < rows * columns; ++i) at[i] = ::fma(a[i / columns], b[i % columns], at[i]);
  }

  // `place(r, c)` is an element of the tile, or -1. Element i of the result starts from `start(i)`.
  template <int count, int slices>
  void finish(const Rectangle& tile, T* shared, int slice, auto place, auto start,
              auto store) const {
    constexpr int each = (count + threads - 1) / threads;
    T starts[each];
#pragma unroll
    for (int j = 0; j < each; ++j) {
      const I i = tile.at(j * threads + threadIdx.x);
      starts[j] = start(i >= 0 ? i : 0);
    }
    constexpr int pitch = count + 1;  // odd, as a rule, to spread over the banks
    constexpr int last_round = slices > 32 ? 16 : slices;
#pragma unroll
    for (int i = 0; i < rows * columns; ++i) {
      if (const int e = place(i / columns, i % columns); e >= 0) shared[slice * pitch + e] = at[i];
    }
    const auto sum = [&](int e, int first, int step, int terms) {
      T total = shared[first * pitch + e];
#pragma unroll
      for (int s = 1; s < terms; ++s) total += shared[(first + s * step) * pitch + e];
      return total;
    };
    __syncthreads();
    if constexpr (slices > last_round) {
      for (int j = threadIdx.x; j < last_round * count; j += threads) {
        shared[j / count * pitch + j % count] =
            sum(j % count, j / count, last_round, slices / last_round);
      }
      __syncthreads();
    }
#pragma unroll
    for (int j = 0; j < each; ++j) {
      const int e = j * threads + threadIdx.x;
      if (const I i = tile.at(e); i >= 0) store(i, starts[j] + sum(e, 0, 1, last_round));
    }
  }

  T at[rows * columns] = {};
};

// The threads form a grid of `down` by `across` by slices, and read the factors where they lie.
// Neighbours take neighbouring terms if `along_terms`, and else neighbouring columns.
template <class T, int height, int width, int terms, int down, int across, bool along_terms>
void product(const Rectangle& tile, char* scratch, auto left, auto right, auto start, auto store) {
  constexpr int slices = threads / (down * across);
  constexpr int rows = (height + down - 1) / down;
  constexpr int columns = (width + across - 1) / across;
  constexpr int rounds = (terms + slices - 1) / slices;
  constexpr int most = spare_registers * 4 / sizeof(T) / (rows + columns);
  constexpr int trips = most > 1 ? (rounds + most - 1) / most : rounds;
  constexpr int batch = (rounds + trips - 1) / trips;

  const int slice = along_terms ? threadIdx.x % slices : threadIdx.x / (down * across);
  const int place = along_terms ? threadIdx.x / slices : threadIdx.x % (down * across);
  const auto row = [&](int r) { return place / across + r * down; };
  const auto column = [&](int c) { return place % across + c * across; };

  const bool has_all_rows = tile.rows % height == 0 && height % down == 0;
  const bool has_all_columns = tile.columns % width == 0 && width % across == 0;
  const I top = tile.row(row(0));
  const I side = tile.column(column(0));

  Sums<T, rows, columns> sums;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
    const int first = slice + trip * batch * slices;
    const auto has_term = [&](int j) {
      return ((trips - 1) * batch + j + 1) * slices <= terms || first + j * slices < terms;
    };
    const auto lefts = left.from(top, first);
    const auto rights = right.from(first, side);
    T a[batch][rows], b[batch][columns];
#pragma unroll
    for (int j = 0; j < batch; ++j) {
#pragma unroll
      for (int r = 0; r < rows; ++r)
        a[j][r] =
            has_term(j) ? lefts(has_all_rows ? r * down : tile.row(row(r)) - top, j * slices) : 0;
#pragma unroll
      for (int c = 0; c < columns; ++c)
        b[j][c] = has_term(j) ? rights(j * slices,
                                       has_all_columns ? c * across : tile.column(column(c)) - side)
                              : 0;
    }
    loads_are_started();
#pragma unroll
    for (int j = 0; j < batch; ++j) sums.add(a[j], b[j]);
  }
  sums.template finish<height * width, slices>(
      tile, reinterpret_cast<T*>(scratch), slice,
      [&](int r, int c) {
        return row(r) < height && column(c) < width ? row(r) * width + column(c) : -1;
      },
      start, store);
}

// For factors whose terms lie far apart, as in a weight's gradient. There neighbouring threads
// would load the same elements, so the block first brings `depth` terms into shared memory.
template <class T, int height, int width, int terms, int depth>
void staged_product(const Rectangle& tile, char* scratch, auto left, auto right, auto start,
                    auto store) {
  struct alignas(16) Four {
    T at[4];
  };
  constexpr int slices = threads * 16 / (height * width);
  constexpr int left_loads = (height * depth + threads - 1) / threads;
  constexpr int right_loads = (width * depth + threads - 1) / threads;
  T* const lefts = reinterpret_cast<T*>(scratch);
  T* const rights = lefts + left_loads * threads;
  const int slice = threadIdx.x / (threads / slices);
  const int top = threadIdx.x % (threads / slices) / (width / 4) * 4;
  const int side = threadIdx.x % (width / 4) * 4;

  Sums<T, 4, 4> sums;
#pragma unroll 1
  for (int first = 0; first < terms; first += depth) {
    const auto term = [&](int k) { return least(first + k, terms - 1); };
    T a[left_loads], b[right_loads];
#pragma unroll
    for (int j = 0; j < left_loads; ++j)
      a[j] =
          left(tile.row(threadIdx.x % height), term(j * (threads / height) + threadIdx.x / height));
#pragma unroll
    for (int j = 0; j < right_loads; ++j)
      b[j] = right(term(j * (threads / width) + threadIdx.x / width),
                   tile.column(threadIdx.x % width));
    loads_are_started();
#pragma unroll
    for (int j = 0; j < left_loads; ++j) lefts[j * threads + threadIdx.x] = a[j];
#pragma unroll
    for (int j = 0; j < right_loads; ++j) rights[j * threads + threadIdx.x] = b[j];
    __syncthreads();
#pragma unroll 8
    for (int k = slice; k < least(depth, terms - first); k += slices) {
      const Four x = *reinterpret_cast<const Four*>(lefts + k * height + top);
      const Four y = *reinterpret_cast<const Four*>(rights + k * width + side);
      sums.add(x.at, y.at);
    }
    __syncthreads();
  }
  sums.template finish<height * width, slices>(
      tile, lefts, slice, [&](int r, int c) { return (top + r) * width + side + c; }, start, store);
}

}  // namespace gradus::detail
