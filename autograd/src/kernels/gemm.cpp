// The product of two matrices, for every SIMD target.
//
// A tile of c stays in registers while it sums over k, taking single elements of a and whole
// vectors of b. A block of b stays in the L2 cache while the rows of a pass over it.
#include "kernels/gemm.hpp"

#include <utility>

#include "base/parallel.hpp"
#include "base/storage.hpp"
#include "kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/gemm.cpp"
#include <hwy/foreach_target.h>

#include "kernels/gemm_pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {
namespace {

using kernels::Gemm;
using kernels::Matrix;

template <class T>
struct Multiplier {
  using Tag = hn::ScalableTag<T>;
  using Vec = hn::Vec<Tag>;
  static constexpr Index lanes = hn::MaxLanes(Tag());

  // A tile's sums take three quarters of the target's 16 or 32 vector registers.
  static constexpr Index tile_rows = 6;
  static constexpr Index tile_vectors = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON ? 4 : 2;
  static constexpr Index panel = tile_vectors * lanes;

  static constexpr Index block_depth = 256;
  static constexpr Index block_bytes = Index{256} * 1024;

  // A tile of the rows of `strip`, from column j. The rows of b are `b_step` apart, and readable to
  // the end of the last vector.
  template <Index rows, Index vectors>
  static HWY_NOINLINE void tile(const Gemm<T>& strip, Index j, const T* b, Index b_step) {
    const Tag tag;
    Vec sums[rows][vectors];  // NOLINT(*-avoid-c-arrays): stays in registers more reliably
#pragma GCC unroll 32
    for (Index i = 0; i < rows * vectors; ++i) sums[i / vectors][i % vectors] = hn::Zero(tag);

    const T* a = strip.a.data;
    const Index a_row = strip.a.row_stride;
    const Index a_step = strip.a.column_stride;
#pragma GCC unroll 2
    for (Index p = strip.k; p > 0; --p, a += a_step, b += b_step) {
#pragma GCC unroll 8
      for (Index i = 0; i < rows; ++i) {
        const Vec element = hn::Set(tag, a[i * a_row]);
#pragma GCC unroll 8
        for (Index v = 0; v < vectors; ++v) {
          sums[i][v] = hn::MulAdd(element, hn::LoadU(tag, b + v * lanes), sums[i][v]);
        }
      }
    }

    const bool whole = j + vectors * lanes <= strip.n;
    if (whole && strip.start.data != nullptr) {
      const T* start = strip.start.data + j;
#pragma GCC unroll 32
      for (Index i = 0; i < rows * vectors; ++i) {
        Vec& sum = sums[i / vectors][i % vectors];
        sum = hn::Add(sum, hn::LoadU(tag, start + i / vectors * strip.start.row_stride +
                                              i % vectors * lanes));
      }
    }
    std::array<T, rows * vectors * lanes> edge;
    T* to = whole ? strip.c.data + j : edge.data();
    const Index to_row = whole ? strip.c.row_stride : vectors * lanes;
#pragma GCC unroll 32
    for (Index i = 0; i < rows * vectors; ++i) {
      hn::StoreU(sums[i / vectors][i % vectors], tag,
                 to + i / vectors * to_row + i % vectors * lanes);
    }
    if (!whole) store_edge(strip, j, edge.data(), vectors * lanes);
  }

  static HWY_NOINLINE void store_edge(const Gemm<T>& strip, Index first, const T* sums,
                                      Index stride) {
    for (Index j = first; j < strip.n; ++j, ++sums) {
      for (Index i = 0; i < strip.m; ++i) {
        const T sum = sums[i * stride];
        strip.c.at(i, j) = strip.start.data != nullptr ? strip.start.at(i, j) + sum : sum;
      }
    }
  }

  template <Index... i>
  static constexpr auto tile_table(std::integer_sequence<Index, i...> /*all*/) {
    return std::array{tile<i / tile_vectors + 1, i % tile_vectors + 1>...};
  }

  // One block. The columns of b from `in_place` on come from `packed_b`, panel by panel.
  static HWY_INLINE void multiply_block(Gemm<T> strip, Index in_place, const T* packed_b) {
    static constexpr auto tiles =
        tile_table(std::make_integer_sequence<Index, tile_rows * tile_vectors>());
    // Reading a down its columns touches a new cache line at every step, unless a is small.
    const bool packs_a = strip.a.column_stride * strip.k > 8192 && strip.n > panel;
    std::array<T, tile_rows * block_depth> packed_a;
    Matrix<const T> a = strip.a;
    for (Index left = strip.m; left > 0; left -= strip.m) {
      // Two tiles of four rows are faster than one of six and one of two.
      const Index rows = strip.m = left == tile_rows + 2 ? 4 : std::min(tile_rows, left);
      strip.a.data = a.data;
      if (packs_a) {
        pack_panel<tile_rows>(a.transposed(), strip.k, rows, packed_a.data());
        strip.a = {packed_a.data(), 1, tile_rows};
      }
      Index j = 0;
      // A single row needs a wider tile to have enough sums in flight.
      for (; rows == 1 && j + 8 * lanes <= in_place; j += 8 * lanes) {
        tile<1, 8>(strip, j, strip.b.data + j, strip.b.row_stride);
      }
      for (; j < strip.n; j += panel) {
        const auto vectors = static_cast<std::size_t>(std::min(panel, strip.n - j) - 1) / lanes;
        const auto run = tiles[(rows - 1) * tile_vectors + vectors];
        j < in_place ? run(strip, j, strip.b.data + j, strip.b.row_stride)
                     : run(strip, j, packed_b + (j - in_place) * strip.k, panel);
      }
      if (rows == left) break;
      a.data += rows * a.row_stride;
      strip.c.data += rows * strip.c.row_stride;
      if (strip.start.data != nullptr) strip.start.data += rows * strip.start.row_stride;
    }
  }

  // The size of the equal pieces, none above `most`, that `size` is cut into.
  static HWY_INLINE Index piece_of(Index size, Index most) {
    return size <= most ? size : divide_up(size, divide_up(size, most));
  }

  static HWY_NOINLINE void multiply_by_tiles(const Gemm<T>& product) {
    constexpr Index block_elements = block_bytes / sizeof(T);
    const Index depth = piece_of(product.k, block_depth);
    const Index widest = product.n * depth <= block_elements ? product.n : block_elements / depth;
    const Index width = round_up(piece_of(product.n, widest), panel);
    // Packing b pays where many rows will read it and it does not fit in L1 as it lies.
    const bool packs_b = (product.b.column_stride != 1 && product.n > 1) ||
                         (product.m >= 4 * tile_rows && depth * product.b.row_stride > 8192);
    const bool packs_edge = product.n % lanes != 0;
    const Storage packed =
        packs_b || packs_edge ? scratch<T>(depth * (packs_b ? width : panel)) : Storage();
    T* packed_b = packed ? packed.data<T>() : nullptr;

    for (Index j = 0; j < product.n; j += width) {
      for (Index p = 0; p < product.k; p += depth) {
        Gemm<T> block = product.columns(j, std::min(j + width, product.n));
        block.k = std::min(depth, product.k - p);
        block.a = block.a.from(0, p);
        block.b = block.b.from(p, 0);
        if (p > 0) block.start = {block.c.data, block.c.row_stride, 1};

        const Index whole_vectors = block.n % lanes == 0 ? block.n : block.n / panel * panel;
        const Index in_place = packs_b ? 0 : whole_vectors;
        for (Index column = in_place; column < block.n; column += panel) {
          pack_panel<panel>(block.b.from(0, column), block.k, std::min(panel, block.n - column),
                            packed_b + (column - in_place) * block.k);
        }
        multiply_block(block, in_place, packed_b);
      }
    }
  }

  // Where b lies by columns and is much the largest, as a layer's weights are beside a batch, it is
  // cheaper to compute the transpose of c: that turns a and c, and reads b as it lies.
  static void multiply_either_way(const Gemm<T>& product) {
    const auto [m, n, k] = std::array{product.m, product.n, product.k};
    const bool wastes_lanes = 8 * round_up(m, panel) > 9 * m;
    if (product.b.row_stride != 1 || wastes_lanes || 3 * m * (k + n) > 2 * n * k) {
      return multiply_by_tiles(product);
    }
    const Storage turned = scratch<T>(n * m);
    Gemm<T> other = product.transposed();
    other.start.data = nullptr;
    other.c = {turned.data<T>(), m, 1};
    multiply_by_tiles(other);
    store_transposed(turned.data<T>(), product);
  }

  // `rows` elements of one column of c, each the dot product of two contiguous runs.
  template <Index rows>
  static HWY_INLINE void dots(const Gemm<T>& part) {
    const Tag tag;
    const T* b = part.b.data;
    std::array<double, rows> totals{};
    Index p = 0;
    while (p + lanes <= part.k) {
      std::array<Vec, rows> sums;
      for (Index i = 0; i < rows; ++i) sums[i] = hn::Zero(tag);
      for (const Index last = std::min(part.k - lanes, p + block_depth * lanes); p <= last;
           p += lanes) {
        for (Index i = 0; i < rows; ++i) {
          const T* a = part.a.data + i * part.a.row_stride;
          sums[i] = hn::MulAdd(hn::LoadU(tag, a + p), hn::LoadU(tag, b + p), sums[i]);
        }
      }
      for (Index i = 0; i < rows; ++i) totals[i] += hn::GetLane(hn::SumOfLanes(tag, sums[i]));
    }
    for (Index i = 0; i < rows; ++i) {
      for (Index q = p; q < part.k; ++q) totals[i] += part.a.at(i, q) * b[q];
      if (part.start.data != nullptr) totals[i] += part.start.at(i, 0);
      part.c.at(i, 0) = static_cast<T>(totals[i]);
    }
  }

  static void multiply_by_dots(const Gemm<T>& product) {
    constexpr Index rows = 4;
    for (Index i = 0; i < product.m;) {
      const Index count = product.m - i >= rows ? rows : 1;
      for (Index j = 0; j < product.n; ++j) {
        const Gemm<T> part = product.rows(i, i + count).columns(j, j + 1);
        count == rows ? dots<rows>(part) : dots<1>(part);
      }
      i += count;
    }
  }

  static void multiply_in_layers(const Gemm<T>& product, Index parts) {
    const Index count = product.m * product.n;
    const Storage layers = scratch<T>((parts - 1) * count);
    run_parts(static_cast<int>(parts), [&](Index part) HWY_ATTR {
      const Index first = product.k * part / parts;
      Gemm<T> layer = product;
      layer.k = product.k * (part + 1) / parts - first;
      layer.a = product.a.from(0, first);
      layer.b = product.b.from(first, 0);
      if (part > 0) layer.start = {};
      if (part > 0) layer.c = {layers.data<T>() + (part - 1) * count, product.n, 1};
      multiply_either_way(layer);
    });
    parallel_for(product.m, 1, 8 * (parts - 1) * count, [&](Index begin, Index end) HWY_ATTR {
      for (const T* layer = layers.data<T>(); layer < layers.data<T>() + (parts - 1) * count;
           layer += count) {
        for (Index i = begin; i < end; ++i) {
          T* row = &product.c.at(i, 0);
          for (Index j = 0; j < product.n; ++j) row[j] += layer[i * product.n + j];
        }
      }
    });
  }

  static void multiply(Gemm<T> product) {
    // Memory bounds a thin product, where each element of the large side is used once.
    const Index work = std::max(product.m * product.n * product.k / kernels::multiply_adds_per_unit,
                                (product.m * product.n + product.k * (product.m + product.n)) / 2);

    const bool has_runs = product.a.column_stride == 1 && product.b.row_stride == 1;
    if (has_runs && product.k >= 2 * lanes && std::min(product.m, product.n) <= 3) {
      if (product.m < product.n) product = product.transposed();
      return parallel_for(product.m, 16, work, [&](Index begin, Index end) HWY_ATTR {
        multiply_by_dots(product.rows(begin, end));
      });
    }

    const bool starts_from_bias = product.start.data != nullptr && product.start.row_stride == 0;
    if (product.n == 1 && product.a.row_stride == 1 && product.c.row_stride == 1 &&
        !starts_from_bias) {
      product = product.transposed();
    }
    if (work < 2 * work_per_thread) return multiply_either_way(product);
    if (kernels::is_deep(product.m, product.n, product.k) && product.a.row_stride == 1 &&
        product.c.column_stride == 1) {
      const Index parts =
          std::min({work / work_per_thread, product.k / 128, Index{get_num_threads()}});
      if (parts > 1) return multiply_in_layers(product, parts);
    }
    // Threads that share the columns each pack their own part of b, and nothing is packed twice.
    if (product.n >= product.m || product.n >= 16 * panel) {
      parallel_for(product.n, panel, work, [&](Index begin, Index end) HWY_ATTR {
        multiply_either_way(product.columns(begin, end));
      });
    } else {
      parallel_for(product.m, tile_rows, work, [&](Index begin, Index end) HWY_ATTR {
        multiply_either_way(product.rows(begin, end));
      });
    }
  }
};

void gemm_f32(const Gemm<float>& product) { Multiplier<float>::multiply(product); }
void gemm_f64(const Gemm<double>& product) { Multiplier<double>::multiply(product); }

}  // namespace
}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gradus::detail {

HWY_EXPORT(gemm_f32);
HWY_EXPORT(gemm_f64);

void kernels::gemm(const Gemm<float>& product) { HWY_DYNAMIC_DISPATCH(gemm_f32)(product); }
void kernels::gemm(const Gemm<double>& product) { HWY_DYNAMIC_DISPATCH(gemm_f64)(product); }

}  // namespace gradus::detail
#endif
