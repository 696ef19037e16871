// The loops of max pooling.
#include "kernels/pooling.hpp"

#include "kernels/accelerator.hpp"
#include "kernels/copy.hpp"
#include "kernels/pooling_vectors.hpp"

namespace gradus::detail::kernels {

pool::Vector<Reach> Pooling::reaches(int axis, Index extent) const {
  pool::Vector<Reach> all;
  const Index step = dilation[axis];
  for (Index i = 0; i < size[axis]; ++i) {
    const Index start = i * stride[axis] - padding[axis];
    all.push_back(is_adaptive() ? adaptive_reach(i, size[axis], extent)
                                : Reach{start < 0 ? start + round_up(-start, step) : start,
                                        std::min(extent, start + kernel[axis] * step)});
  }
  return all;
}

namespace {

template <class T>
inline Index winner_of(const T* image, Index width, Reach row, Reach column, Pair dilation) {
  Index winner = row.first * width + column.first;
  T best = image[winner];
  for (Index u = row.first; u < row.end; u += dilation[0]) {
    for (Index at = u * width + column.first; at < u * width + column.end; at += dilation[1]) {
      if (std::isnan(image[at])) return at;
      // Arithmetic, because a branch on which is larger would often be mispredicted.
      winner += (at - winner) & -Index{best < image[at]};
      best = std::max(best, image[at]);
    }
  }
  return winner;
}

// Calls `prepare(first, count)` on the elements of each image of x, and then `take(window, first,
// position, value)` for the winner of each of its windows.
template <class T, class Prepare, class Take>
void for_each_winner(const Pooling& settings, const View& x, Prepare prepare, Take take) {
  if (x.count == 0) return;
  const Dense dense(x);
  const Index height = x.sizes[x.rank - 2];
  const Index width = x.sizes[x.rank - 1];
  const auto rows = settings.reaches(0, height);
  const auto columns = settings.reaches(1, width);
  const Index images = x.count / (height * width);
  const Index windows = settings.size[0] * settings.size[1];
  const Index work = 4 * images * windows * std::min(settings.kernel[0], height) *
                     std::min(settings.kernel[1], width);
  const Pair dilation = settings.dilation;
  parallel_for(images, 1, work, [&](Index begin, Index end) {
    for (Index image = begin, window = begin * windows; image < end; ++image) {
      const Index first = image * height * width;
      const T* from = dense.data<T>() + first;
      prepare(first, height * width);
      for (const Reach row : rows) {
        for (const Reach column : columns) {
          const Index winner = winner_of(from, width, row, column, dilation);
          take(window++, first, winner, from[winner]);
        }
      }
    }
  });
}

template <class Action>
void with_float_type(DType dtype, Action action) {
  dtype == f32 ? action(float{}) : action(double{});
}

constexpr auto no_preparation = [](Index /*first*/, Index /*count*/) {};

}  // namespace

void max_pool_positions(const Pooling& settings, const View& x, const View& out) {
  if (out.device != cpu) return accelerator().max_pool(settings, x, out);
  with_float_type(x.dtype, [&]<class T>(T) {
    for_each_winner<T>(settings, x, no_preparation, [&](Index window, Index, Index position, T) {
      out.as<Index>()[window] = position;
    });
  });
}

void max_pool(const Pooling& settings, const View& x, const View& out) {
  if (out.device != cpu) return accelerator().max_pool(settings, x, out);
  if (pools_squares(settings, x)) return max_pool_squares(x, nullptr, out);
  if (pools_long_rows(settings, x)) return max_pool_long_rows(settings, x, out);
  with_float_type(x.dtype, [&]<class T>(T) {
    for_each_winner<T>(settings, x, no_preparation,
                       [&](Index window, Index, Index, T value) { out.as<T>()[window] = value; });
  });
}

void max_pool_gradient(const Pooling& settings, const View& x, const View& upstream,
                       const View& out) {
  if (out.device != cpu) return accelerator().max_pool_gradient(settings, x, upstream, out);
  if (pools_squares(settings, x)) return max_pool_squares(x, &upstream, out);
  const Dense terms(upstream, out.dtype);
  with_float_type(x.dtype, [&]<class T>(T) {
    for_each_winner<T>(
        settings, x,
        [&](Index first, Index count) { std::fill_n(out.as<T>() + first, count, T{}); },
        [&](Index window, Index first, Index position, T) {
          out.as<T>()[first + position] += terms.data<T>()[window];
        });
  });
}

}  // namespace gradus::detail::kernels
