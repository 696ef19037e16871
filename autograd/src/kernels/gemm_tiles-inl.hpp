// The innermost loops of the product of two matrices, for one SIMD target.

#if defined(GRADUS_GEMM_TILES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GRADUS_GEMM_TILES_INL
#undef GRADUS_GEMM_TILES_INL
#else
#define GRADUS_GEMM_TILES_INL
#endif

#include <hwy/cache_control.h>

#include <utility>

#include "kernels/gemm_pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {

template <class T>
struct GemmTiles {
  using Gemm = kernels::Gemm<T>;
  using Tag = hn::ScalableTag<T>;
  using Vec = hn::Vec<Tag>;
  static constexpr Index lanes = hn::MaxLanes(Tag());

  // A tile's sums take three quarters of the target's 16 or 32 vector registers.
  static constexpr Index tile_rows = 6;
  static constexpr Index tile_vectors = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON ? 4 : 2;
  static constexpr Index panel = tile_vectors * lanes;

  // The columns of b from `column` on, in rows that are readable to the end of their last vector.
  struct Panel {
    Index column;
    const T* data;
    Index row_stride;
  };

  // The rows [begin, end) of a, in strips as high as a tile, which start `pitch` apart.
  struct Strips {
    Index begin, end;
    kernels::Matrix<const T> first;
    Index pitch;
  };

  // The tiles of c below each other, one for each strip. Each stays in registers
  // while it sums over k, taking single elements of a and whole vectors of b.
  template <Index rows, Index vectors>
  static HWY_NOINLINE void tiles(const Gemm& product, const Strips& of_a, const Panel& of_b) {
    const Tag tag;
    const Index a_row = of_a.first.row_stride;
    const Index a_step = of_a.first.column_stride;
    const Index b_step = of_b.row_stride;
    const bool has_start = product.start.data != nullptr;
    const bool is_whole = of_b.column + vectors * lanes <= product.n &&
                          product.c.column_stride == 1 &&
                          (!has_start || product.start.column_stride == 1);
    const T* strip = of_a.first.data;
    for (Index row = of_a.begin; row < of_a.end; row += rows, strip += of_a.pitch) {
      Vec sums[rows][vectors];  // NOLINT(*-avoid-c-arrays): stays in registers more reliably
#pragma GCC unroll 32
      for (Index i = 0; i < rows * vectors; ++i) sums[i / vectors][i % vectors] = hn::Zero(tag);

      if (product.k >= 64) {  // long enough for the tile's place in c to arrive
        for (Index i = 0; i < rows; ++i) hwy::Prefetch(&product.c.at(row + i, of_b.column));
      }
      const T* a = strip;
      const T* b = of_b.data;
#pragma GCC unroll 2
      for (Index p = product.k; p > 0; --p, a += a_step, b += b_step) {
#pragma GCC unroll 8
        for (Index i = 0; i < rows; ++i) {
          const Vec element = hn::Set(tag, a[i * a_row]);
#pragma GCC unroll 8
          for (Index v = 0; v < vectors; ++v) {
            sums[i][v] = hn::MulAdd(element, hn::LoadU(tag, b + v * lanes), sums[i][v]);
          }
        }
      }

      if (is_whole && has_start) {
        const Index start_row = product.start.row_stride;
        const T* start = product.start.data + row * start_row + of_b.column;
#pragma GCC unroll 32
        for (Index i = 0; i < rows * vectors; ++i) {
          Vec& sum = sums[i / vectors][i % vectors];
          sum = hn::Add(sum, hn::LoadU(tag, start + i / vectors * start_row + i % vectors * lanes));
        }
      }
      std::array<T, rows * vectors * lanes> edge;
      const Index to_row = is_whole ? product.c.row_stride : vectors * lanes;
      T* to = is_whole ? product.c.data + row * to_row + of_b.column : edge.data();
#pragma GCC unroll 32
      for (Index i = 0; i < rows * vectors; ++i) {
        hn::StoreU(sums[i / vectors][i % vectors], tag,
                   to + i / vectors * to_row + i % vectors * lanes);
      }
      if (!is_whole) store_edge(product, row, rows, of_b.column, edge.data(), vectors * lanes);
    }
  }

  // `rows` at a time, for a panel of which `columns` are in use.
  static HWY_INLINE auto tiles_for(Index rows, Index columns) {
    static constexpr auto table = []<Index... i>(std::integer_sequence<Index, i...>) {
      return std::array{tiles<i / tile_vectors + 1, i % tile_vectors + 1>...};
    }(std::make_integer_sequence<Index, tile_rows * tile_vectors>());
    return table[(rows - 1) * tile_vectors + static_cast<std::size_t>(columns - 1) / lanes];
  }

  // The dot products of `rows` contiguous runs with one other.
  template <Index rows>
  static HWY_INLINE std::array<T, rows> dots(const T* a, Index a_row, const T* b, Index count) {
    if (count > longest_dot) return halved_dots<rows>(a, a_row, b, count);
    const Tag tag;
    std::array<Vec, rows> sums{};
    for (Index i = 0; i < rows; ++i) sums[i] = hn::Zero(tag);
    Index p = 0;
    for (; p + lanes <= count; p += lanes) {
      const Vec of_b = hn::LoadU(tag, b + p);
      for (Index i = 0; i < rows; ++i)
        sums[i] = hn::MulAdd(hn::LoadU(tag, a + i * a_row + p), of_b, sums[i]);
    }
    std::array<T, rows> totals;
    for (Index i = 0; i < rows; ++i) totals[i] = hn::GetLane(hn::SumOfLanes(tag, sums[i]));
    for (; p < count; ++p) {
      for (Index i = 0; i < rows; ++i) totals[i] += a[i * a_row + p] * b[p];
    }
    return totals;
  }

 private:
  static constexpr Index longest_dot = 256 * lanes;  // beyond it, halves keep the rounding small

  template <Index rows>
  static HWY_NOINLINE std::array<T, rows> halved_dots(const T* a, Index a_row, const T* b,
                                                      Index count) {
    const Index half = count / (2 * lanes) * lanes;
    std::array<T, rows> totals = dots<rows>(a, a_row, b, half);
    const std::array<T, rows> rest = dots<rows>(a + half, a_row, b + half, count - half);
    for (Index i = 0; i < rows; ++i) totals[i] += rest[i];
    return totals;
  }

  static HWY_NOINLINE void store_edge(const Gemm& product, Index row, Index rows, Index column,
                                      const T* sums, Index width) {
    const kernels::Matrix<T> c = product.c.from(row, column);
    const kernels::Matrix<const T> start = product.start.from(row, column);
    const Index columns = std::min(width, product.n - column);
    for (Index i = 0; i < rows; ++i, sums += width) {
      for (Index j = 0; j < columns; ++j)
        c.at(i, j) = start.data != nullptr ? start.at(i, j) + sums[j] : sums[j];
    }
  }
};

}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
