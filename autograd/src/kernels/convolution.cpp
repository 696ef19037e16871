// The loops of the three convolutions, for every SIMD target. convolution_grid.hpp has their
// layout.
#include "kernels/convolution.hpp"

#include <utility>

#include "kernels/accelerator.hpp"
#include "kernels/convolution_grid.hpp"
#include "kernels/copy.hpp"
#include "kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/convolution.cpp"
#include <hwy/foreach_target.h>

#include "kernels/convolution_tiles-inl.hpp"
#include "kernels/row_copier-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {
namespace {

using kernels::Grid;

// Some channels of x or of y, in planes that start as zeros and have room on both sides for a tile.
template <class T>
class Planes {
 public:
  // A `gap` after each channel takes what the last vector of a run has too much.
  Planes(const Grid& grid, bool of_x, Index channels, Index gap = 0)
      : patches_(of_x ? grid.x_patches : grid.y_patches),
        pitch_(grid.pitch),
        dense_(of_x ? grid.x_count : grid.y_count),
        spread_((of_x ? grid.planes : 1) * grid.plane + gap),
        margin_(round_up(grid.plane - grid.run, Tiles<T>::lanes)),
        memory_(scratch<T>(margin_ + channels * spread_ + Tiles<T>::lanes)),
        reader_(of_x ? grid.x_step : 1, 1),
        writer_(1, of_x ? grid.x_step : 1) {
    clear();
  }

  void clear() const { std::fill_n(memory_.data<T>(), memory_.bytes() / sizeof(T), T{0}); }

  [[nodiscard]] T* channel(Index c) const { return memory_.data<T>() + margin_ + c * spread_; }
  [[nodiscard]] Index channel_stride() const { return spread_; }

  // Both copy `count` channels of the image that lies `start` elements into these planes.
  HWY_NOINLINE void read(const T* dense, Index start, Index count) const {
    for (Index c = 0; c < count; ++c) {
      for (const Grid::Patch& patch : patches_) {
        reader_(dense + c * dense_ + patch.dense, patch.dense_row,
                channel(c) + start + patch.spread, pitch_, patch.rows, patch.columns);
      }
    }
  }

  HWY_NOINLINE void write(T* dense, Index start, Index count) const {
    Index covered = 0;
    for (const Grid::Patch& patch : patches_) covered += patch.rows * patch.columns;
    if (covered < dense_) std::fill_n(dense, count * dense_, T{0});
    for (Index c = 0; c < count; ++c) {
      for (const Grid::Patch& patch : patches_) {
        writer_(channel(c) + start + patch.spread, pitch_, dense + c * dense_ + patch.dense,
                patch.dense_row, patch.rows, patch.columns);
      }
    }
  }

 private:
  std::span<const Grid::Patch> patches_;
  Index pitch_, dense_, spread_, margin_;
  Storage memory_;
  RowCopier<T> reader_, writer_;
};

// The weights that lead to one patch of the result, in the order in which the tiles read them: by
// group, strip of result channels, tap, source channel and result channel.
template <class T>
class Filter {
 public:
  Filter(const Grid& grid, const T* w, bool to_input, const Grid::Patch& patch)
      : sources_(to_input ? grid.outputs : grid.inputs),
        results_(to_input ? grid.inputs : grid.outputs),
        run_(grid.run),
        plane_(patch.spread / grid.plane * grid.plane),
        start_(patch.spread - plane_),
        vectors_(divide_up(grid.span(patch.rows, patch.columns), Tiles<T>::lanes)) {
    const Index taps = std::ssize(grid.taps);
    const Index source_stride = to_input ? grid.inputs * taps : taps;
    const Index result_stride = to_input ? taps : grid.inputs * taps;
    pool::Vector<Index> in_weight;
    for (Index t = 0; t < taps; ++t) {
      const Grid::Tap tap = grid.taps[t];
      if (to_input && tap.plane * grid.plane != plane_) continue;
      lags_.push_back(to_input ? tap.shift : 0);
      for (Index c = 0; c < sources_; ++c) {
        in_weight.push_back(c * source_stride + t);
        offsets_.push_back(to_input ? c * grid.plane - tap.shift
                                    : (c * grid.planes + tap.plane) * grid.plane + tap.shift);
      }
    }
    const Index depth = std::ssize(offsets_), strips = divide_up(results_, Tiles<T>::strip);
    weights_ = scratch<T>(grid.groups * results_ * depth);
    const auto pack = [&](Index begin, Index end) {
      for (Index job = begin; job < end; ++job) {
        const Index group = job / strips, first = job % strips * Tiles<T>::strip;
        const Index rows = std::min(Tiles<T>::strip, results_ - first);
        const T* from = w + group * sources_ * results_ * taps + first * result_stride;
        T* next = weights_.data<T>() + (group * results_ + first) * depth;
        for (const Index at : in_weight) {
          for (Index r = 0; r < rows; ++r) *next++ = from[r * result_stride + at];
        }
      }
    };
    parallel_for(grid.groups * strips, 1, 4 * grid.groups * results_ * depth, pack);
  }

  // One strip of `rows` result channels, which lie `stride` apart.
  HWY_NOINLINE void run(Index group, Index first, Index rows, const T* source, T* to,
                        Index stride) const {
    const T* weights = weights_.data<T>() + (group * results_ + first) * std::ssize(offsets_);
    const Index most = Tiles<T>::vectors_for(rows);
    // The taps outside [begin, end) would meet nothing but zeros.
    Index begin = 0, end = 0;
    for (Index q = start_, left = vectors_; left > 0;) {
      const Index vectors = even_share(left, most), next = q + vectors * Tiles<T>::lanes;
      while (end < std::ssize(lags_) && lags_[end] < next) ++end;
      while (begin < end && lags_[begin] + run_ <= q) ++begin;
      Tiles<T>::slider(rows, vectors)(weights + begin * sources_ * rows,
                                      offsets_.data() + begin * sources_, (end - begin) * sources_,
                                      source + q, to + plane_ + q, stride);
      q = next;
      left -= vectors;
    }
  }

 private:
  Index sources_, results_, run_;
  Index plane_, start_, vectors_;  // where the patch's plane starts, and the patch within that
  pool::Vector<Index> lags_, offsets_;
  Storage weights_;
};

// y from x, or x from y.
template <class T>
void slide(const Grid& grid, const T* from, const T* w, T* to, bool to_input) {
  constexpr Index strip = Tiles<T>::strip;
  const Index sources = to_input ? grid.outputs : grid.inputs;
  const Index results = to_input ? grid.inputs : grid.outputs;
  const Index source_count = to_input ? grid.y_count : grid.x_count;
  const Index result_count = to_input ? grid.x_count : grid.y_count;
  std::vector<Filter<T>> filters;
  for (const Grid::Patch& patch : to_input ? grid.x_patches : grid.y_patches) {
    filters.emplace_back(grid, w, to_input, patch);
  }

  const Index strips = divide_up(results, strip);
  const auto run = [&](Index begin, Index end) HWY_ATTR {
    const Planes<T> source(grid, !to_input, sources);
    const Planes<T> result(grid, to_input, std::min(strip, results), Tiles<T>::lanes);
    for (Index job = begin; job < end; ++job) {
      const Index group = job / strips % grid.groups;
      const Index image = job / strips / grid.groups * grid.abreast;
      const Index images = std::min(grid.abreast, grid.images - image);
      const auto unit = [&](Index i) { return (image + i) * grid.groups + group; };
      const Index first = job % strips * strip;
      const Index rows = std::min(strip, results - first);
      for (Index i = 0; i < images && (first == 0 || job == begin); ++i) {
        source.read(from + unit(i) * sources * source_count, i * grid.cell, sources);
      }
      for (const Filter<T>& filter : filters) {
        filter.run(group, first, rows, source.channel(0), result.channel(0),
                   result.channel_stride());
      }
      for (Index i = 0; i < images; ++i) {
        result.write(to + (unit(i) * results + first) * result_count, i * grid.cell, rows);
      }
    }
  };
  parallel_for(divide_up(grid.images, grid.abreast) * grid.groups * strips, 1, grid.work, run);
}

// Adds to `w` what the images from `begin` to `end` give it.
template <class T>
void add_to_weight(const Grid& grid, const T* x, const T* y, T* w, Index begin, Index end) {
  constexpr Index longest = 4096 / sizeof(T);  // a few runs of this length stay in L1
  const Index together =
      std::clamp<Index>(longest / grid.run, 1, divide_up(end - begin, grid.abreast));
  const Planes<T> xs(grid, true, together * grid.inputs);
  // The last vector of a run must end in zeros, and not in the next channel.
  Grid roomy = grid;
  roomy.plane = round_up(grid.run, Tiles<T>::lanes);
  const Planes<T> ys(roomy, false, together * grid.outputs);

  pool::Vector<Index> offsets;
  for (Index c = 0; c < grid.inputs; ++c) {
    for (const Grid::Tap tap : grid.taps) {
      offsets.push_back((c * grid.planes + tap.plane) * grid.plane + tap.shift);
    }
  }
  const Index columns = std::ssize(offsets);
  offsets.resize(round_up(columns, Tiles<T>::dot_columns));

  const Index x_step = grid.inputs * xs.channel_stride(), y_step = grid.outputs * roomy.plane;
  for (Index group = 0; group < grid.groups; ++group, w += grid.outputs * columns) {
    for (Index first = begin; first < end; first += together * grid.abreast) {
      const Index images = std::min(together * grid.abreast, end - first);
      if (images % grid.abreast != 0) {  // or earlier images would count again
        xs.clear();
        ys.clear();
      }
      for (Index i = 0; i < images; ++i) {
        const Index unit = (first + i) * grid.groups + group;
        const Index sheet = i / grid.abreast, column = i % grid.abreast * grid.cell;
        xs.read(x + unit * grid.inputs * grid.x_count, sheet * x_step + column, grid.inputs);
        ys.read(y + unit * grid.outputs * grid.y_count, sheet * y_step + column, grid.outputs);
      }
      for (Index q = 0; q < grid.run; q += longest) {
        Tiles<T>::add_dots({.y = ys.channel(0) + q,
                            .y_row = roomy.plane,
                            .x = xs.channel(0) + q,
                            .offsets = offsets.data(),
                            .length = std::min(longest, grid.run - q),
                            .images = divide_up(images, grid.abreast),
                            .x_step = x_step,
                            .y_step = y_step},
                           grid.outputs, columns, w);
      }
    }
  }
}

// Each thread sums over its own images.
template <class T>
void weigh(const Grid& grid, const T* x, const T* y, T* w) {
  const Index count = grid.groups * grid.outputs * grid.inputs * std::ssize(grid.taps);
  const Index parts =
      std::clamp<Index>(std::min(grid.images, grid.work / work_per_thread), 1, get_num_threads());
  const Storage others = scratch<T>((parts - 1) * count);
  run_parts(static_cast<int>(parts), [&](Index part) HWY_ATTR {
    T* sums = part == 0 ? w : others.data<T>() + (part - 1) * count;
    std::fill_n(sums, count, T{0});
    add_to_weight(grid, x, y, sums, grid.images * part / parts, grid.images * (part + 1) / parts);
  });
  parallel_for(count, 64, (parts - 1) * count, [&](Index begin, Index end) HWY_ATTR {
    for (Index part = 1; part < parts; ++part) {
      const T* sums = others.data<T>() + (part - 1) * count;
      for (Index i = begin; i < end; ++i) w[i] += sums[i];
    }
  });
}

template <class T>
void convolve_as(const Grid& grid, int role, const View& a, const View& b, const View& out) {
  const kernels::Dense first(a), second(b);
  if (role == 0) slide(grid, second.data<T>(), first.data<T>(), out.as<T>(), true);
  if (role == 1) weigh(grid, first.data<T>(), second.data<T>(), out.as<T>());
  if (role == 2) slide(grid, first.data<T>(), second.data<T>(), out.as<T>(), false);
}

// Writes x, w or y, as `role` is 0, 1 or 2.
void convolve_any(const kernels::Convolution& settings, int role, const View& x, const View& w,
                  const View& y) {
  const View& out = role == 0 ? x : role == 1 ? w : y;
  if (x.count == 0 || w.count == 0 || y.count == 0) return kernels::fill_with_zeros(out);
  if (out.device != cpu) {
    return kernels::accelerator().convolve(settings, x, w, y,
                                           static_cast<kernels::Accelerator::Gives>(role));
  }
  const auto run = out.dtype == f32 ? convolve_as<float> : convolve_as<double>;
  run(Grid(settings, x, w, y), role, role == 0 ? w : x, role == 2 ? w : y, out);
}

}  // namespace
}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gradus::detail {

HWY_EXPORT(convolve_any);

void kernels::convolve(const Convolution& settings, const View& x, const View& w, const View& y) {
  HWY_DYNAMIC_DISPATCH(convolve_any)(settings, 2, x, w, y);
}

void kernels::convolve_to_input(const Convolution& settings, const View& w, const View& y,
                                const View& x) {
  HWY_DYNAMIC_DISPATCH(convolve_any)(settings, 0, x, w, y);
}

void kernels::convolve_to_weight(const Convolution& settings, const View& x, const View& y,
                                 const View& w) {
  HWY_DYNAMIC_DISPATCH(convolve_any)(settings, 1, x, w, y);
}

}  // namespace gradus::detail
#endif
