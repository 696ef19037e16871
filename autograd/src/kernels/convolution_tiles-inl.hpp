// The register tiles of the convolutions, for one SIMD target.

#if defined(GRADUS_CONVOLUTION_TILES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GRADUS_CONVOLUTION_TILES_INL
#undef GRADUS_CONVOLUTION_TILES_INL
#else
#define GRADUS_CONVOLUTION_TILES_INL
#endif

#include <hwy/highway.h>

#include "kernels/gemm.hpp"

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
struct Tiles {
  using Tag = hn::ScalableTag<T>;
  using Vec = hn::Vec<Tag>;
  static constexpr Index lanes = hn::MaxLanes(Tag());

  static constexpr Index strip = 6;  // result channels in a tile
  static constexpr Index vectors_for(Index rows) { return rows > 4 ? 2 : rows > 2 ? 3 : 4; }
  static constexpr Index widest = 4 * lanes;

  // Rows are short, so a call to memcpy for each would cost more than the copy.
  static HWY_INLINE void copy(kernels::Matrix<const T> from, kernels::Matrix<T> to, Index rows,
                              Index columns) {
    const bool by_vectors = from.column_stride == 1 && to.column_stride == 1 && columns >= lanes;
    for (Index i = 0; i < rows; ++i) {
      const T* source = from.data + i * from.row_stride;
      T* target = to.data + i * to.row_stride;
      if (by_vectors) {
        const Index last = columns - lanes;
        for (Index j = 0; j < last; j += lanes) {
          hn::StoreU(hn::LoadU(Tag(), source + j), Tag(), target + j);
        }
        hn::StoreU(hn::LoadU(Tag(), source + last), Tag(), target + last);
      } else {
        for (Index j = 0; j < columns; ++j) {
          target[j * to.column_stride] = source[j * from.column_stride];
        }
      }
    }
  }

  // to[r][q] = sum over p of weights[p][r] source[offsets[p] + q], for q up to `room`.
  template <Index rows>
  static HWY_NOINLINE void slide(const T* weights, const Index* offsets, Index depth,
                                 const T* source, T* to, Index stride, Index room) {
    constexpr Index vectors = vectors_for(rows);
    const Tag tag;
    Vec sums[rows * vectors];  // NOLINT(*-avoid-c-arrays): stays in registers more reliably
#pragma GCC unroll 12
    for (Vec& sum : sums) sum = hn::Zero(tag);
    for (Index p = 0; p < depth; ++p, weights += rows) {
      const T* run = source + offsets[p];
#pragma GCC unroll 12
      for (Index i = 0; i < rows * vectors; ++i) {
        sums[i] = hn::MulAdd(hn::Set(tag, weights[i / vectors]),
                             hn::LoadU(tag, run + i % vectors * lanes), sums[i]);
      }
    }
    const bool whole = room >= vectors * lanes;
    std::array<T, rows * vectors * lanes> edge;
    T* target = whole ? to : edge.data();
    const Index target_stride = whole ? stride : vectors * lanes;
#pragma GCC unroll 12
    for (Index i = 0; i < rows * vectors; ++i) {
      hn::StoreU(sums[i], tag, target + i / vectors * target_stride + i % vectors * lanes);
    }
    if (!whole) copy_edge({edge.data(), vectors * lanes, 1}, {to, stride, 1}, rows, room);
  }

  // The tile for so many result channels, and its width.
  static HWY_INLINE auto slider(Index rows) {
    static constexpr std::array all{slide<1>, slide<2>, slide<3>, slide<4>, slide<5>, slide<6>};
    return std::pair(all[rows - 1], vectors_for(rows) * lanes);
  }

  static constexpr Index dot_rows = 3;
  static constexpr Index dot_columns = 4;

  // Runs of y, and runs of x that start at `offsets`, in each of several images.
  struct Runs {
    kernels::Matrix<const T> y;
    const T* x;
    const Index* offsets;
    Index length, images, x_step, y_step;
  };

  // w[r][p] += the dot product of run r of y with run p of x.
  static HWY_INLINE void add_dots(const Runs& runs, Index rows, Index columns, T* w) {
    static constexpr std::array all{dots<1>, dots<2>, dots<3>};
    for (Index r = 0, count = 0; r < rows; r += count) {
      count = rows - r == dot_rows + 1 ? 2 : std::min(dot_rows, rows - r);
      for (Index p = 0; p < columns; p += dot_columns) all[count - 1](runs, r, p, columns, w);
    }
  }

 private:
  static HWY_NOINLINE void copy_edge(kernels::Matrix<const T> from, kernels::Matrix<T> to,
                                     Index rows, Index columns) {
    copy(from, to, rows, columns);
  }

  template <Index rows>
  static HWY_NOINLINE void dots(const Runs& runs, Index row, Index column, Index columns, T* w) {
    const Tag tag;
    Vec sums[rows * dot_columns];  // NOLINT(*-avoid-c-arrays): stays in registers more reliably
#pragma GCC unroll 12
    for (Vec& sum : sums) sum = hn::Zero(tag);
    for (Index image = 0; image < runs.images; ++image) {
      const T* x = runs.x + image * runs.x_step;
      const T* y = runs.y.data + image * runs.y_step + row * runs.y.row_stride;
      for (Index q = 0; q < runs.length; q += lanes) {
#pragma GCC unroll 12
        for (Index i = 0; i < rows * dot_columns; ++i) {
          sums[i] = hn::MulAdd(hn::LoadU(tag, x + runs.offsets[column + i / rows] + q),
                               hn::LoadU(tag, y + i % rows * runs.y.row_stride + q), sums[i]);
        }
      }
    }
#pragma GCC unroll 12
    for (Index i = 0; i < rows * dot_columns; ++i) {
      if (column + i / rows >= columns) break;
      w[(row + i % rows) * columns + column + i / rows] +=
          hn::GetLane(hn::SumOfLanes(tag, sums[i]));
    }
  }
};

}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
