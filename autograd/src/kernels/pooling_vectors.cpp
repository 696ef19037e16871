// The loops of max pooling on whole vectors, for every SIMD target.
#include "kernels/pooling_vectors.hpp"

#include <limits>
#include <optional>

#include "base/parallel.hpp"
#include "kernels/copy.hpp"
#include "kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/pooling_vectors.cpp"
#include <hwy/foreach_target.h>

#include "kernels/row_copier-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {
namespace {

// Where the later of two elements is the winner.
template <class Vec>
HWY_INLINE auto overtakes(Vec earlier, Vec later) {
  return hn::AndNot(hn::Le(later, earlier), hn::Eq(earlier, earlier));
}

// A row has at least one vector of squares. Its last vector may repeat some.
template <class Tag, class T>
void pool_images(const T* x, const T* upstream, T* out, Index images, Index height, Index width) {
  const Tag tag;
  constexpr Index lanes = hn::MaxLanes(Tag());
  const Index rows = height / 2, columns = width / 2;
  if (upstream != nullptr && height % 2 + width % 2 > 0)
    std::fill_n(out, images * height * width, T{0});
  for (Index image = 0, window = 0; image < images; ++image) {
    for (Index row = 0; row < rows; ++row, window += columns) {
      for (Index next = 0; next < columns; next += lanes) {
        const Index column = std::min(next, columns - lanes);
        const Index corner = (image * height + 2 * row) * width + 2 * column;
        hn::Vec<Tag> a, b, c, d;
        hn::LoadInterleaved2(tag, x + corner, a, b);
        hn::LoadInterleaved2(tag, x + corner + width, c, d);
        const auto is_b = overtakes(a, b), is_d = overtakes(c, d);
        const auto top = hn::IfThenElse(is_b, b, a), bottom = hn::IfThenElse(is_d, d, c);
        const auto is_bottom = overtakes(top, bottom);
        if (upstream == nullptr) {
          hn::StoreU(hn::IfThenElse(is_bottom, bottom, top), tag, out + window + column);
          continue;
        }
        const auto g = hn::LoadU(tag, upstream + window + column);
        const auto up = hn::IfThenZeroElse(is_bottom, g), down = hn::IfThenElseZero(is_bottom, g);
        hn::StoreInterleaved2(hn::IfThenZeroElse(is_b, up), hn::IfThenElseZero(is_b, up), tag,
                              out + corner);
        hn::StoreInterleaved2(hn::IfThenZeroElse(is_d, down), hn::IfThenElseZero(is_d, down), tag,
                              out + corner + width);
      }
    }
  }
}

template <class T>
void pool_squares_as(const View& x, const View* upstream, const View& out) {
  using Wide = hn::CappedTag<T, 32 / sizeof(T)>;
  using Narrow = hn::CappedTag<T, 16 / sizeof(T)>;
  const Index height = x.sizes[x.rank - 2], width = x.sizes[x.rank - 1];
  const Index row_bytes = width / 2 * Index{sizeof(T)};
  const auto pool = row_bytes >= 32   ? pool_images<Wide, T>
                    : row_bytes >= 16 ? pool_images<Narrow, T>
                                      : pool_images<hn::CappedTag<T, 1>, T>;
  const kernels::Dense values(x);
  std::optional<kernels::Dense> terms;
  if (upstream != nullptr) terms.emplace(*upstream, out.dtype);
  const Index area = height * width, windows = height / 2 * (width / 2);
  parallel_for(x.count / area, 1, 2 * x.count, [&](Index begin, Index end) HWY_ATTR {
    pool(values.data<T>() + begin * area, terms ? terms->data<T>() + begin * windows : nullptr,
         out.as<T>() + begin * (terms ? area : windows), end - begin, height, width);
  });
}

void pool_squares(const View& x, const View* upstream, const View& out) {
  (out.dtype == f32 ? pool_squares_as<float> : pool_squares_as<double>)(x, upstream, out);
}

// The winners among `count` vectors that lie `step` apart.
template <class Tag, class T>
HWY_INLINE auto winners(Tag tag, const T* first, Index count, Index step) {
  auto best = hn::LoadU(tag, first);
  for (Index i = 1; i < count; ++i) {
    const auto next = hn::LoadU(tag, first + i * step);
    best = hn::IfThenElse(overtakes(best, next), next, best);
  }
  return best;
}

// For each row of windows: the winners of its columns, and then the winners among those.
template <class T>
void pool_long_rows_as(const kernels::Pooling& settings, const View& x, const View& out) {
  const hn::CappedTag<T, 16> tag;
  constexpr Index lanes = hn::MaxLanes(hn::CappedTag<T, 16>());
  const Index height = x.sizes[x.rank - 2], width = x.sizes[x.rank - 1];
  const Index columns = settings.size[1], stride = settings.stride[1];
  const Index taps = settings.kernel[1], dilation = settings.dilation[1];
  const Index starts = round_up((columns - 1) * stride + 1, lanes);
  const Index padded = std::max(settings.padding[1] + width, starts + (taps - 1) * dilation);
  const auto rows = settings.reaches(0, height);
  const kernels::Dense values(x);
  const RowCopier<T> keep(stride, 1);
  parallel_for(
      x.count / (height * width), 1, 4 * x.count,
      [=, &rows, &values](Index begin, Index end) HWY_ATTR {
        const Storage memory = scratch<T>(settings.size[0] * padded + starts);
        T* const tried = memory.data<T>();
        T* const lines = tried + starts;
        std::fill_n(lines, settings.size[0] * padded, -std::numeric_limits<T>::infinity());
        T* to = out.as<T>() + begin * settings.size[0] * columns;
        for (Index image = begin; image < end; ++image) {
          T* line = lines + settings.padding[1];
          for (const kernels::Reach row : rows) {
            const T* from = values.data<T>() + (image * height + row.first) * width;
            const Index step = settings.dilation[0], count = divide_up(row.end - row.first, step);
            for (Index next = 0; next < width; next += lanes) {
              const Index j = std::min(next, width - lanes);
              hn::StoreU(winners(tag, from + j, count, step * width), tag, line + j);
            }
            line += padded;
          }
          for (Index i = 0; i < settings.size[0]; ++i, to += columns) {
            for (Index j = 0; j < starts; j += lanes) {
              hn::StoreU(winners(tag, lines + i * padded + j, taps, dilation), tag, tried + j);
            }
            keep(tried, 0, to, 0, 1, columns);
          }
        }
      });
}

void pool_long_rows(const kernels::Pooling& settings, const View& x, const View& out) {
  (out.dtype == f32 ? pool_long_rows_as<float> : pool_long_rows_as<double>)(settings, x, out);
}

}  // namespace
}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gradus::detail {

HWY_EXPORT(pool_squares);
HWY_EXPORT(pool_long_rows);

void kernels::max_pool_long_rows(const Pooling& settings, const View& x, const View& out) {
  HWY_DYNAMIC_DISPATCH(pool_long_rows)(settings, x, out);
}

void kernels::max_pool_squares(const View& x, const View* upstream, const View& out) {
  HWY_DYNAMIC_DISPATCH(pool_squares)(x, upstream, out);
}

}  // namespace gradus::detail
#endif
