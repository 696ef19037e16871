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
  static constexpr Index block_bytes = Index{256} * 1024;
  static constexpr Index small_elements = 16384 / sizeof(T);  // half of an L1 cache

  // Two tiles of four rows are faster than one of six and one of two.
  static HWY_INLINE Index next_rows(Index left) {
    return left == tile_rows + 2 ? 4 : std::min(tile_rows, left);
  }

  // For a small a, which stays in the L1 cache while it meets one panel of b after another.
  static void multiply_by_panels(const Gemm<T>& product) {
    const bool packs_b = product.b.column_stride != 1 || is_worth_packing(product, product.k);
    const Storage packed =
        packs_b || product.n % lanes != 0 ? scratch<T>(product.k * panel) : Storage();
    const Index even_rows = (product.m - 3) / tile_rows * tile_rows;
    for (Index j = 0; j < product.n; j += panel) {
      const Index columns = std::min(panel, product.n - j);
      typename Tiles::Panel of_b{j, &product.b.at(0, j), product.b.row_stride};
      if (packs_b || columns % lanes != 0) {
        pack_panel<panel>(product.b.from(0, j), product.k, columns, packed.data<T>());
        of_b = {j, packed.data<T>(), panel};
      }
      if (even_rows > 0) Tiles::tiles_for(tile_rows, columns)(product, of_b, 0, even_rows);
      for (Index row = even_rows, rows = 0; row < product.m; row += rows) {
        rows = next_rows(product.m - row);
        Tiles::tiles_for(rows, columns)(product, of_b, row, row + rows);
      }
    }
  }

  // Packing b pays where many rows will read it and it does not fit in L1 as it lies.
  static HWY_INLINE bool is_worth_packing(const Gemm<T>& product, Index depth) {
    return product.m >= 4 * tile_rows && depth * product.b.row_stride > 8192;
  }

  // One block. The columns of b from `in_place` on come from `packed_b`, panel by panel.
  static HWY_INLINE void multiply_block(const Gemm<T>& block, Index in_place, const T* packed_b) {
    // Reading a down its columns touches a new cache line at every step, unless a is small.
    const bool packs_a = block.a.column_stride * block.k > 8192 && block.n > panel;
    std::array<T, tile_rows * block_depth> packed_a;
    for (Index row = 0, rows = 0; row < block.m; row += rows) {
      rows = next_rows(block.m - row);
      Gemm<T> strip = block.rows(row, row + rows);
      if (packs_a) {
        pack_panel<tile_rows>(strip.a.transposed(), strip.k, rows, packed_a.data());
        strip.a = {packed_a.data(), 1, tile_rows};
      }
      const auto where_it_lies = [&](Index j) {
        return typename Tiles::Panel{j, strip.b.data + j, strip.b.row_stride};
      };
      Index j = 0;
      // A single row needs a wider tile to have enough sums in flight.
      for (; rows == 1 && j + 8 * lanes <= in_place; j += 8 * lanes)
        Tiles::template tiles<1, 8>(strip, where_it_lies(j), 0, 1);
      for (; j < strip.n; j += panel) {
        const auto of_b =
            j < in_place ? where_it_lies(j)
                         : typename Tiles::Panel{j, packed_b + (j - in_place) * strip.k, panel};
        Tiles::tiles_for(rows, std::min(panel, strip.n - j))(strip, of_b, 0, rows);
      }
    }
  }

  // The size of the equal pieces, none above `most`, that `size` is cut into.
  static HWY_INLINE Index piece_of(Index size, Index most) {
    return size <= most ? size : divide_up(size, divide_up(size, most));
  }

  // A block of b stays in the L2 cache while the rows of a pass over it.
  static void multiply_by_blocks(const Gemm<T>& product) {
    constexpr Index block_elements = block_bytes / sizeof(T);
    const Index depth = piece_of(product.k, block_depth);
    const Index widest = product.n * depth <= block_elements ? product.n : block_elements / depth;
    const Index width = round_up(piece_of(product.n, widest), panel);
    const bool packs_b =
        (product.b.column_stride != 1 && product.n > 1) || is_worth_packing(product, depth);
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
        if (p > 0) block.start = {block.c.data, block.c.row_stride, block.c.column_stride};

        const Index whole_vectors = block.n % lanes == 0 ? block.n : block.n / panel * panel;
        const Index in_place = packs_b ? 0 : whole_vectors;
        if (in_place < block.n)
          pack_panels<panel>(block.b.from(0, in_place), block.k, block.n - in_place, packed_b);
        multiply_block(block, in_place, packed_b);
      }
    }
  }

  static HWY_INLINE Routine by_tiles(const Gemm<T>& product) {
    const bool is_small = product.n <= panel || product.m * product.k <= small_elements;
    const bool is_long_row = product.m == 1 && product.n >= 8 * lanes;
    return is_small && product.k <= block_depth && !is_long_row ? multiply_by_panels
                                                                : multiply_by_blocks;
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
    if (has_runs && k >= lanes && std::min(m, n) <= 3) return multiply_by_dots;
    if (2 * n <= lanes && n < m && product.a.row_stride == 1) return multiply_narrow;
    const bool wastes_lanes = 8 * round_up(m, panel) > 9 * m;
    const bool turns = product.b.row_stride == 1 && !wastes_lanes && 3 * m * (k + n) <= 2 * n * k;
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
    if (kernels::is_deep(product.m, product.n, product.k) && product.a.row_stride == 1) {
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
