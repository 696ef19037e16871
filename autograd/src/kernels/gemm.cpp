// The product of two matrices, for every SIMD target: the order of its tiles, by the shape.
#include "kernels/gemm.hpp"

#include "base/parallel.hpp"
#include "base/storage.hpp"
#include "kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/gemm.cpp"
#include <hwy/foreach_target.h>

#include "kernels/gemm_tiles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {
namespace {

using kernels::Gemm;

template <class T>
struct Multiplier {
  using Tiles = GemmTiles<T>;
  using Routine = kernels::GemmRoutine<T>;
  static constexpr Index lanes = Tiles::lanes;
  static constexpr Index tile_rows = Tiles::tile_rows;
  static constexpr Index panel = Tiles::panel;

  static constexpr Index block_depth = 256;
  static constexpr Index a_block = (Index{128} << 10) / sizeof(T);  // elements
  static constexpr Index b_block = (Index{1} << 20) / sizeof(T);
  static constexpr Index small_elements = 16384 / sizeof(T);  // half of an L1 cache

  // Packing b pays where many rows will read it and it does not fit in L1 as it lies.
  static HWY_INLINE bool packs_b(const Gemm<T>& product, Index depth) {
    return (product.b.column_stride != 1 && product.n > 1) ||
           (product.m >= 4 * tile_rows && depth * product.b.row_stride > 8192);
  }

  // Each panel of b stays in the L1 cache while all of a passes over it. `panel_at(j)` gives the
  // one from column j. If `packed_a` is given, a is copied there first.
  static HWY_INLINE void multiply_block(const Gemm<T>& block, T* packed_a, const auto& panel_at) {
    std::array<typename Tiles::Strips, 3> all;
    auto strips = all.begin();
    for (Index row = 0; row < block.m; row = strips++->end) {
      // Two tiles of four rows are faster than one of six and one of two.
      const Index left = block.m - row;
      const Index even = (left - 3) / tile_rows * tile_rows;
      const Index rows = even > 0 ? even : left > tile_rows ? 4 : left;
      *strips = {row, row + rows, block.a.from(row, 0), tile_rows * block.a.row_stride};
      if (packed_a == nullptr) continue;
      pack_panels<tile_rows>(strips->first.transposed(), block.k, rows, packed_a);
      *strips = {row, row + rows, {packed_a, 1, tile_rows}, tile_rows * block.k};
      packed_a += round_up(rows, tile_rows) * block.k;
    }
    for (Index j = 0; j < block.n; j += panel) {
      const typename Tiles::Panel of_b = panel_at(j);
      for (const auto& of_a : std::span(all.begin(), strips)) {
        Tiles::tiles_for(std::min(tile_rows, of_a.end - of_a.begin), std::min(panel, block.n - j))(
            block, of_a, of_b);
      }
    }
  }

  // For a small a. Each panel is packed when its turn comes, if at all.
  static void multiply_by_panels(const Gemm<T>& product) {
    const bool packs = packs_b(product, product.k);
    const Storage packed =
        packs || product.n % lanes != 0 ? scratch<T>(product.k * panel) : Storage();
    multiply_block(product, nullptr, [&](Index j) HWY_ATTR -> typename Tiles::Panel {
      const Index columns = std::min(panel, product.n - j);
      if (!packs && columns % lanes == 0) return {j, &product.b.at(0, j), product.b.row_stride};
      pack_panel<panel>(product.b.from(0, j), product.k, columns, packed.data<T>());
      return {j, packed.data<T>(), panel};
    });
  }

  // A single row needs a wider tile to have enough sums in flight.
  static void multiply_row(const Gemm<T>& product) {
    Index j = 0;
    for (; j + 8 * lanes <= product.n; j += 8 * lanes) {
      Tiles::template tiles<1, 8>(product, {0, 1, product.a, 0},
                                  {j, &product.b.at(0, j), product.b.row_stride});
    }
    if (j < product.n) multiply_by_panels(product.columns(j, product.n));
  }

  // The size of the equal pieces, none above `most`, that `size` is cut into.
  static HWY_INLINE Index piece_of(Index size, Index most) {
    return size <= most ? size : divide_up(size, divide_up(size, most));
  }

  // A block of a stays in the L2 cache, and a packed block of b in the L3.
  static void multiply_by_blocks(const Gemm<T>& product) {
    const Index depth = piece_of(product.k, block_depth);
    const Index height = round_up(piece_of(product.m, a_block / depth), tile_rows);
    const Index width = round_up(piece_of(product.n, b_block / depth), panel);
    const Storage packed_b = packs_b(product, depth) ? scratch<T>(depth * width) : Storage();
    // Reading a down its columns touches a new cache line at every step.
    const bool packs_a = packed_b && product.n > panel && product.a.column_stride * depth > 8192;
    const Storage packed_a = packs_a ? scratch<T>((height + 2 * tile_rows) * depth) : Storage();

    for (Index j = 0; j < product.n; j += width) {
      for (Index p = 0; p < product.k; p += depth) {
        Gemm<T> block = product.columns(j, std::min(j + width, product.n));
        block.k = std::min(depth, product.k - p);
        block.a = block.a.from(0, p);
        block.b = block.b.from(p, 0);
        if (p > 0) block.start = {block.c.data, block.c.row_stride, block.c.column_stride};
        if (packed_b) pack_panels<panel>(block.b, block.k, block.n, packed_b.data<T>());
        for (Index i = 0; i < product.m; i += height) {
          const Gemm<T> part = block.rows(i, std::min(i + height, product.m));
          if (packed_b) {
            multiply_block(
                part, packed_a ? packed_a.data<T>() : nullptr, [&](Index column) HWY_ATTR {
                  return
                      typename Tiles::Panel{column, packed_b.data<T>() + column * block.k, panel};
                });
          } else {
            part.m == 1 ? multiply_row(part) : multiply_by_panels(part);
          }
        }
      }
    }
  }

  static HWY_INLINE Routine by_tiles(const Gemm<T>& product) {
    if (product.k > block_depth) return multiply_by_blocks;
    if (product.m == 1 && product.b.column_stride == 1) return multiply_row;
    const bool is_small =
        product.n <= panel ||
        product.m * product.k <= (packs_b(product, product.k) ? small_elements : a_block);
    return is_small ? multiply_by_panels : multiply_by_blocks;
  }

  // The rows of c go into the lanes, and its elements are stored one by one.
  static void multiply_narrow(const Gemm<T>& product) {
    const Gemm<T> other = product.transposed();
    by_tiles(other)(other);
  }

  // Where b lies by columns and is much the largest, as a layer's weights are beside a batch, it is
  // cheaper to compute the transpose of c: that turns a and c, and reads b as it lies.
  static void multiply_turned(const Gemm<T>& product) {
    const Storage turned = scratch<T>(product.n * product.m);
    Gemm<T> other = product.transposed();
    other.start.data = nullptr;
    other.c = {turned.data<T>(), product.m, 1};
    by_tiles(other)(other);
    store_transposed(turned.data<T>(), product);
  }

  template <Index rows>
  static HWY_INLINE void dots_from(const Gemm<T>& product, Index row) {
    for (Index j = 0; j < product.n; ++j) {
      const auto totals = Tiles::template dots<rows>(&product.a.at(row, 0), product.a.row_stride,
                                                     &product.b.at(0, j), product.k);
      for (Index i = 0; i < rows; ++i) {
        product.c.at(row + i, j) =
            product.start.data != nullptr ? product.start.at(row + i, j) + totals[i] : totals[i];
      }
    }
  }

  static void multiply_by_dots(const Gemm<T>& given) {
    const Gemm<T> product = given.m < given.n ? given.transposed() : given;
    Index row = 0;
    for (; row + 4 <= product.m; row += 4) dots_from<4>(product, row);
    for (; row < product.m; ++row) dots_from<1>(product, row);
  }

  static HWY_INLINE Routine on_one_thread(const Gemm<T>& product) {
    const auto [m, n, k] = std::array{product.m, product.n, product.k};
    const bool has_runs = product.a.column_stride == 1 && product.b.row_stride == 1;
    // A few rows do not pay for turning a large b.
    const bool has_few_rows = m < 10 && m < n && k >= 16 * lanes;
    if (has_runs && k >= lanes && (std::min(m, n) <= 3 || has_few_rows)) return multiply_by_dots;
    if (2 * n <= lanes && n < m && product.a.row_stride == 1) return multiply_narrow;
    const bool wastes_lanes = 8 * round_up(m, panel) > 9 * m;
    const bool turns =
        product.b.row_stride == 1 && !wastes_lanes && m <= 128 && 3 * m * (k + n) <= 2 * n * k;
    return turns ? multiply_turned : by_tiles(product);
  }

  static void multiply_alone(const Gemm<T>& product) { on_one_thread(product)(product); }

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
      multiply_alone(layer);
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

  // Memory bounds a thin product, where each element of the large side is used once.
  static HWY_INLINE Index work_of(const Gemm<T>& product) {
    return std::max(product.m * product.n * product.k / kernels::multiply_adds_per_unit,
                    (product.m * product.n + product.k * (product.m + product.n)) / 2);
  }

  static void multiply_on_threads(const Gemm<T>& product) {
    const Index work = work_of(product);
    if (kernels::is_deep(product.m, product.n, product.k) &&
        (product.a.row_stride == 1 || product.m * product.n == 1)) {
      const Index parts =
          std::min({work / work_per_thread, product.k / 128, Index{get_num_threads()}});
      if (parts > 1) return multiply_in_layers(product, parts);
    }
    // Threads that share the columns each pack their own part of b, and nothing is packed twice.
    if (product.n >= product.m || product.n >= 16 * panel) {
      parallel_for(product.n, panel, work, [&](Index begin, Index end) HWY_ATTR {
        multiply_alone(product.columns(begin, end));
      });
    } else {
      parallel_for(product.m, tile_rows, work, [&](Index begin, Index end) HWY_ATTR {
        multiply_alone(product.rows(begin, end));
      });
    }
  }

  static Routine choose(const Gemm<T>& product) {
    return work_of(product) < 2 * work_per_thread ? on_one_thread(product) : multiply_on_threads;
  }
};

auto routine_f32(const Gemm<float>& product) { return Multiplier<float>::choose(product); }
auto routine_f64(const Gemm<double>& product) { return Multiplier<double>::choose(product); }

}  // namespace
}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gradus::detail {

HWY_EXPORT(routine_f32);
HWY_EXPORT(routine_f64);

kernels::GemmRoutine<float> kernels::routine_for(const Gemm<float>& product) {
  return HWY_DYNAMIC_DISPATCH(routine_f32)(product);
}

kernels::GemmRoutine<double> kernels::routine_for(const Gemm<double>& product) {
  return HWY_DYNAMIC_DISPATCH(routine_f64)(product);
}

}  // namespace gradus::detail
#endif
