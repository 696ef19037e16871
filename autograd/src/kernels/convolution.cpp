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

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {
namespace {

using kernels::Grid;

// Some channels of x or of y, in planes that start as zeros and have room on both sides for a tile.
template <class T>
class Planes {
 public:
  Planes(const Grid& grid, bool of_x, Index channels)
      : patches_(of_x ? grid.x_patches : grid.y_patches),
        pitch_(grid.pitch),
        dense_(of_x ? grid.x_count : grid.y_count),
        spread_(of_x ? grid.planes * grid.plane : grid.plane),
        margin_(round_up(grid.plane - grid.run, Tiles<T>::lanes)),
        memory_(scratch<T>(margin_ + channels * spread_ + Tiles<T>::widest)) {
    std::fill_n(memory_.data<T>(), memory_.bytes() / sizeof(T), T{0});
  }

  [[nodiscard]] T* channel(Index c) const { return memory_.data<T>() + margin_ + c * spread_; }
  [[nodiscard]] Index channel_stride() const { return spread_; }

  HWY_NOINLINE void read(const T* dense, Index first, Index count) const {
    for (Index c = 0; c < count; ++c) {
      for (const Grid::Patch& patch : patches_) {
        Tiles<T>::copy({dense + c * dense_ + patch.dense, patch.dense_row, patch.dense_column},
                       {channel(first + c) + patch.spread, pitch_, 1}, patch.rows, patch.columns);
      }
    }
  }

  HWY_NOINLINE void write(T* dense, Index count) const {
    Index covered = 0;
    for (const Grid::Patch& patch : patches_) covered += patch.rows * patch.columns;
    if (covered < dense_) std::fill_n(dense, count * dense_, T{0});
    for (Index c = 0; c < count; ++c) {
      for (const Grid::Patch& patch : patches_) {
        Tiles<T>::copy({channel(c) + patch.spread, pitch_, 1},
                       {dense + c * dense_ + patch.dense, patch.dense_row, patch.dense_column},
                       patch.rows, patch.columns);
      }
    }
  }

 private:
  std::span<const Grid::Patch> patches_;
  Index pitch_, dense_, spread_, margin_;
  Storage memory_;
};

// The weights that lead to one plane of the result, in the order in which the tiles read them: by
// group, strip of result channels, tap, source channel and result channel.
template <class T>
class Filter {
 public:
  Filter(const Grid& grid, const T* w, bool to_input, Index plane)
      : sources_(to_input ? grid.outputs : grid.inputs),
        results_(to_input ? grid.inputs : grid.outputs),
        run_(grid.run),
        length_(to_input ? grid.plane : grid.run) {
    const Index taps = std::ssize(grid.taps);
    const Index source_stride = to_input ? grid.inputs * taps : taps;
    const Index result_stride = to_input ? taps : grid.inputs * taps;
    pool::Vector<Index> in_weight;
    for (Index t = 0; t < taps; ++t) {
      const Grid::Tap tap = grid.taps[t];
      if (to_input && tap.plane != plane) continue;
      lags_.push_back(to_input ? tap.shift : 0);
      for (Index c = 0; c < sources_; ++c) {
        in_weight.push_back(c * source_stride + t);
        offsets_.push_back(to_input ? c * grid.plane - tap.shift
                                    : (c * grid.planes + tap.plane) * grid.plane + tap.shift);
      }
    }
    weights_ = scratch<T>(grid.groups * results_ * std::ssize(offsets_));
    T* next = weights_.data<T>();
    for (Index group = 0; group < grid.groups; ++group, w += sources_ * results_ * taps) {
      for (Index first = 0; first < results_; first += Tiles<T>::strip) {
        const Index end = std::min(first + Tiles<T>::strip, results_);
        for (const Index at : in_weight) {
          for (Index r = first; r < end; ++r) *next++ = w[r * result_stride + at];
        }
      }
    }
  }

  // One strip of `rows` result channels, which lie `stride` apart.
  HWY_NOINLINE void run(Index group, Index first, Index rows, const T* source, T* to,
                        Index stride) const {
    const T* weights = weights_.data<T>() + (group * results_ + first) * std::ssize(offsets_);
    const auto [tile, width] = Tiles<T>::slider(rows);
    // The taps outside [begin, end) would meet nothing but zeros.
    Index begin = 0, end = 0;
    for (Index q = 0; q < length_; q += width) {
      while (end < std::ssize(lags_) && lags_[end] < q + width) ++end;
      while (begin < end && lags_[begin] + run_ <= q) ++begin;
      tile(weights + begin * sources_ * rows, offsets_.data() + begin * sources_,
           (end - begin) * sources_, source + q, to + q, stride, length_ - q);
    }
  }

 private:
  Index sources_, results_, run_, length_;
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
  for (Index plane = 0; plane < (to_input ? grid.planes : 1); ++plane) {
    filters.emplace_back(grid, w, to_input, plane);
  }

  const Index strips = divide_up(results, strip);
  const auto run = [&](Index begin, Index end) HWY_ATTR {
    const Planes<T> source(grid, !to_input, sources);
    const Planes<T> result(grid, to_input, std::min(strip, results));
    for (Index job = begin; job < end; ++job) {
      const Index unit = job / strips;  // one group of one image
      const Index first = job % strips * strip;
      const Index rows = std::min(strip, results - first);
      if (first == 0 || job == begin) source.read(from + unit * sources * source_count, 0, sources);
      for (Index plane = 0; plane < std::ssize(filters); ++plane) {
        filters[plane].run(unit % grid.groups, first, rows, source.channel(0),
                           result.channel(0) + plane * grid.plane, result.channel_stride());
      }
      result.write(to + (unit * results + first) * result_count, rows);
    }
  };
  parallel_for(grid.images * grid.groups * strips, 1, grid.work, run);
}

// Adds to `w` what the images from `begin` to `end` give it.
template <class T>
void add_to_weight(const Grid& grid, const T* x, const T* y, T* w, Index begin, Index end) {
  constexpr Index longest = 4096 / sizeof(T);  // a few runs of this length stay in L1
  const Index together = std::clamp<Index>(longest / grid.run, 1, end - begin);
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

  for (Index group = 0; group < grid.groups; ++group, w += grid.outputs * columns) {
    for (Index first = begin; first < end; first += together) {
      const Index images = std::min(together, end - first);
      for (Index i = 0; i < images; ++i) {
        const Index unit = (first + i) * grid.groups + group;
        xs.read(x + unit * grid.inputs * grid.x_count, i * grid.inputs, grid.inputs);
        ys.read(y + unit * grid.outputs * grid.y_count, i * grid.outputs, grid.outputs);
      }
      for (Index q = 0; q < grid.run; q += longest) {
        Tiles<T>::add_dots({.y = {ys.channel(0) + q, roomy.plane, 1},
                            .x = xs.channel(0) + q,
                            .offsets = offsets.data(),
                            .length = std::min(longest, grid.run - q),
                            .images = images,
                            .x_step = grid.inputs * xs.channel_stride(),
                            .y_step = grid.outputs * roomy.plane},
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
  for (Index part = 1; part < parts; ++part) {
    for (Index i = 0; i < count; ++i) w[i] += others.data<T>()[(part - 1) * count + i];
  }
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
