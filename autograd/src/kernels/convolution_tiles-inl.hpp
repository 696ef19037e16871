// The register tiles of the convolutions, for one SIMD target.

#if defined(GRADUS_CONVOLUTION_TILES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GRADUS_CONVOLUTION_TILES_INL
#undef GRADUS_CONVOLUTION_TILES_INL
#else
#define GRADUS_CONVOLUTION_TILES_INL
#endif

#include <hwy/highway.h>

#include <utility>

#include "base/parallel.hpp"

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// How much of `count` the next tile takes: up to `most`, but so that no sliver is left.
constexpr Index even_share(Index count, Index most) {
  return count >= 2 * most ? most : count > most ? (count + 1) / 2 : count;
}

template <class T>
struct Tiles {
  using Tag = hn::ScalableTag<T>;
  using Vec = hn::Vec<Tag>;
  static constexpr Index lanes = hn::MaxLanes(Tag());

  // A tile's sums take up to three quarters of the target's 16 or 32 vector registers.
  static constexpr Index most_sums = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON ? 24 : 12;
  static constexpr Index strip = 6;  // result channels in a tile
  static constexpr Index most_vectors = 4;
  static constexpr Index vectors_for(Index rows) {
    return std::min(most_vectors, most_sums / rows);
  }

  // to[r][q] = sum over p of weights[p][r] source[offsets[p] + q], for whole vectors of q.
  template <Index rows, Index vectors>
  static HWY_NOINLINE void slide(const T* weights, const Index* offsets, Index depth,
                                 const T* source, T* to, Index stride) {
    const Tag tag;
    Vec sums[rows * vectors];  // NOLINT(*-avoid-c-arrays): stays in registers more reliably
#pragma GCC unroll 24
    for (Vec& sum : sums) sum = hn::Zero(tag);
    for (Index p = 0; p < depth; ++p, weights += rows) {
      const T* run = source + offsets[p];
#pragma GCC unroll 24
      for (Index i = 0; i < rows * vectors; ++i) {
        sums[i] = hn::MulAdd(hn::Set(tag, weights[i / vectors]),
                             hn::LoadU(tag, run + i % vectors * lanes), sums[i]);
      }
    }
#pragma GCC unroll 24
    for (Index i = 0; i < rows * vectors; ++i) {
      hn::StoreU(sums[i], tag, to + i / vectors * stride + i % vectors * lanes);
    }
  }

  // The tile for so many result channels and vectors.
  static HWY_INLINE auto slider(Index rows, Index vectors) {
    static constexpr auto all = []<Index... i>(std::integer_sequence<Index, i...>) {
      return std::array{
          slide<i % strip + 1, std::min(i / strip + 1, vectors_for(i % strip + 1))>...};
    }(std::make_integer_sequence<Index, strip * most_vectors>());
    return all[(vectors - 1) * strip + rows - 1];
  }

  static constexpr Index dot_columns = 4;
  static constexpr Index dot_rows = most_sums / dot_columns;

  // Runs of y, and runs of x that start at `offsets`, in each of several images.
  struct Runs {
    const T* y;
    Index y_row;
    const T* x;
    const Index* offsets;
    Index length, images, x_step, y_step;
  };

  // w[r][p] += the dot product of run r of y with run p of x.
  static HWY_INLINE void add_dots(const Runs& runs, Index rows, Index columns, T* w) {
    static constexpr auto all = []<Index... i>(std::integer_sequence<Index, i...>) {
      return std::array{dots<i + 1>...};
    }(std::make_integer_sequence<Index, dot_rows>());
    for (Index r = 0, count = 0; r < rows; r += count) {
      count = even_share(rows - r, dot_rows);
      for (Index p = 0; p < columns; p += dot_columns) all[count - 1](runs, r, p, columns, w);
    }
  }

 private:
  // Leaves the sum of the lanes of each of `count` vectors in `totals`. Adding up neighbours turns
  // two vectors into one, which takes a third of the work of summing each by itself.
  template <Index count, Index width = lanes>
  static HWY_INLINE void add_up(const Vec* sums, T* totals) {
    if constexpr (width == 1) {
      for (Index i = 0; i < count; ++i) hn::StoreU(sums[i], Tag(), totals + i * lanes);
    } else {
#if HWY_TARGET != HWY_SCALAR
      std::array<Vec, divide_up(count, 2)> halved{};
#pragma GCC unroll 12
      for (Index i = 0; i < count; i += 2) {
        const Vec low = sums[i], high = sums[std::min(i + 1, count - 1)];
        halved[i / 2] = hn::Add(hn::ConcatEven(Tag(), high, low), hn::ConcatOdd(Tag(), high, low));
      }
      add_up<divide_up(count, 2), width / 2>(halved.data(), totals);
#endif
    }
  }

  template <Index rows>
  static HWY_NOINLINE void dots(const Runs& runs, Index row, Index column, Index columns, T* w) {
    const Tag tag;
    Vec sums[rows * dot_columns];  // NOLINT(*-avoid-c-arrays): stays in registers more reliably
#pragma GCC unroll 24
    for (Vec& sum : sums) sum = hn::Zero(tag);
    for (Index image = 0; image < runs.images; ++image) {
      const T* x = runs.x + image * runs.x_step;
      const T* y = runs.y + image * runs.y_step + row * runs.y_row;
      for (Index q = 0; q < runs.length; q += lanes) {
#pragma GCC unroll 24
        for (Index i = 0; i < rows * dot_columns; ++i) {
          sums[i] = hn::MulAdd(hn::LoadU(tag, x + runs.offsets[column + i % dot_columns] + q),
                               hn::LoadU(tag, y + i / dot_columns * runs.y_row + q), sums[i]);
        }
      }
    }
    std::array<T, round_up(rows * dot_columns, lanes)> totals;
    add_up<rows * dot_columns>(sums, totals.data());
    for (Index j = 0; j < std::min(dot_columns, columns - column); ++j) {
      for (Index r = 0; r < rows; ++r)
        w[(row + r) * columns + column + j] += totals[r * dot_columns + j];
    }
  }
};

}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
