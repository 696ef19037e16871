// The loops of max pooling over squares of 2 by 2, for every SIMD target.
#include "kernels/pooling_squares.hpp"

#include <optional>

#include "base/parallel.hpp"
#include "kernels/copy.hpp"
#include "kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/pooling_squares.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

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

}  // namespace
}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gradus::detail {

HWY_EXPORT(pool_squares);

void kernels::max_pool_squares(const View& x, const View* upstream, const View& out) {
  HWY_DYNAMIC_DISPATCH(pool_squares)(x, upstream, out);
}

}  // namespace gradus::detail
#endif
