// One block's part of a product of small matrices, every size of which is known when it is
// compiled.
#pragma once

#include "device/tiles.cuh"

namespace gradus::detail {

// The threads form a grid of `down` by `across` by `slices`. Each sums every `slices`-th term for a
// few rows and columns in its registers, and the slices then meet in shared memory. Neighbouring
// threads take neighbouring terms if `along_terms`, and else neighbouring columns.
template <class T, int height, int width, int terms, int down, int across, bool along_terms>
void product(const Rectangle& tile, char* scratch, auto left, auto right, auto finish) {
  constexpr int slices = threads / (down * across);
  constexpr int rows = (height + down - 1) / down;
  constexpr int columns = (width + across - 1) / across;
  constexpr int pitch = height * width + 1;  // odd, as a rule, to spread over the banks
  constexpr int rounds = (terms + slices - 1) / slices;
  constexpr int unrolled = 64 / (rows + columns) > 1 ? 64 / (rows + columns) : 1;

  const int slice = along_terms ? threadIdx.x % slices : threadIdx.x / (down * across);
  const int place = along_terms ? threadIdx.x / slices : threadIdx.x % (down * across);
  const auto row = [&](int r) { return place / across + r * down; };
  const auto column = [&](int c) { return place % across + c * across; };

  // Beyond the matrix a thread repeats the last row or column, and its sums are not used.
  T sums[rows][columns] = {};
#pragma unroll unrolled
  for (int round = 0; round < rounds; ++round) {
    const int k = slice + round * slices;
    const bool is_term = terms % slices == 0 || k < terms;
    T a[rows], b[columns];
#pragma unroll
    for (int r = 0; r < rows; ++r)
      a[r] = is_term ? left(least(tile.top + row(r), tile.rows - 1), k) : 0;
#pragma unroll
    for (int c = 0; c < columns; ++c)
      b[c] = is_term ? right(k, least(tile.left + column(c), tile.columns - 1)) : 0;
#pragma unroll
    for (int r = 0; r < rows; ++r) {
#pragma unroll
      for (int c = 0; c < columns; ++c) sums[r][c] = ::fma(a[r], b[c], sums[r][c]);
    }
  }

  T* shared = reinterpret_cast<T*>(scratch);
#pragma unroll
  for (int r = 0; r < rows; ++r) {
#pragma unroll
    for (int c = 0; c < columns; ++c) {
      if (row(r) < height && column(c) < width)
        shared[slice * pitch + row(r) * width + column(c)] = sums[r][c];
    }
  }
  __syncthreads();
  for (int e = threadIdx.x; e < height * width; e += threads) {
    T total = shared[e];
#pragma unroll
    for (int s = 1; s < slices; ++s) total += shared[s * pitch + e];
    if (const I i = tile.at(e); i >= 0) finish(i, total);
  }
}

}  // namespace gradus::detail
