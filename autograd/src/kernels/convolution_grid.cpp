// Works out where the elements and the taps of a convolution lie in its planes.
#include "kernels/convolution_grid.hpp"

#include "kernels/gemm.hpp"

namespace gradus::detail::kernels {
namespace {

// One of the two axes of an image.
struct GridAxis {
  // The positions of x that have one remainder.
  struct Part {
    Index count, dense, spread;
  };

  GridAxis(const Convolution& settings, int axis, const View& x, const View& w, const View& y)
      : size(x.sizes[2 + axis]),
        stride(y.sizes[2 + axis] > 1 ? settings.stride[axis] : 1),
        padding(settings.padding[axis]),
        dilation(settings.dilation[axis]),
        extent(y.sizes[2 + axis] + (w.sizes[2 + axis] - 1) * dilation / stride) {}

  [[nodiscard]] Part part(Index remainder) const {
    const Index first = divide_up(padding - remainder, stride);
    const Index end = std::min(extent, divide_up(size + padding - remainder, stride));
    return {end - first, first * stride + remainder - padding, first};
  }

  // The least distance between neighbours, of which one's padding may be the other's too.
  [[nodiscard]] Index cell(Index windows) const {
    Index least = windows;
    for (Index remainder = 0; remainder < stride; ++remainder) {
      const Part own = part(remainder);
      least = std::max({least, own.spread + own.count, extent - own.spread});
    }
    return least;
  }

  Index size, stride, padding, dilation;
  Index extent;  // of a plane
};

// Enough to make a long run, but few enough for the L2 cache, and with as many in each plane.
Index images_abreast(Index images, Index run, Index elements_per_image) {
  const Index most = std::max<Index>(std::min(256 / run, (1 << 17) / elements_per_image), 1);
  const Index per_thread = divide_up(images, get_num_threads());
  return divide_up(per_thread, divide_up(per_thread, most));
}

}  // namespace

Grid::Grid(const Convolution& settings, const View& x, const View& w, const View& y)
    : images(x.sizes[0]),
      groups(settings.groups),
      inputs(w.sizes[1]),
      outputs(w.sizes[0] / groups),
      x_count(x.sizes[2] * x.sizes[3]),
      y_count(y.sizes[2] * y.sizes[3]),
      work(y.count * (w.count / w.sizes[0]) / multiply_adds_per_unit + x.count + y.count) {
  const GridAxis down(settings, 0, x, w, y);
  const GridAxis across(settings, 1, x, w, y);
  checked_count(
      std::array{inputs + outputs, down.stride, down.extent, across.stride, across.extent});
  planes = down.stride * across.stride;
  cell = across.cell(y.sizes[3]);
  abreast = images_abreast(images, y.sizes[2] * cell, inputs * planes * down.extent * cell);
  pitch = abreast * cell;
  x_step = across.stride;
  plane = down.extent * pitch + across.extent - cell;
  run = span(y.sizes[2], y.sizes[3]);

  for (Index u = 0; u < w.sizes[2] * down.dilation; u += down.dilation) {
    for (Index v = 0; v < w.sizes[3] * across.dilation; v += across.dilation) {
      taps.push_back({u % down.stride * across.stride + v % across.stride,
                      u / down.stride * pitch + v / across.stride});
    }
  }
  for (Index i = 0; i < planes; ++i) {
    const auto rows = down.part(i / across.stride);
    const auto columns = across.part(i % across.stride);
    if (rows.count <= 0 || columns.count <= 0) continue;
    x_patches.push_back({rows.count, columns.count, rows.dense * across.size + columns.dense,
                         down.stride * across.size,
                         i * plane + rows.spread * pitch + columns.spread});
  }
  y_patches.push_back({y.sizes[2], y.sizes[3], 0, y.sizes[3], 0});
}

}  // namespace gradus::detail::kernels
