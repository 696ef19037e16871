// The loop that adds rows to rows, for every SIMD target. Each thread owns a range of the targets,
// so a row's terms add up in one order at any thread count.
#include "kernels/row_sums.hpp"

#include <optional>

#include "base/parallel.hpp"
#include "kernels/copy.hpp"
#include "kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/row_sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
struct RowSums {
  const T* in;
  const Index *sources, *targets;
  T* out;
  Index pairs, width;

  HWY_INLINE void add(Index i) const {
    const hn::CappedTag<T, 8> tag;
    constexpr Index lanes = hn::MaxLanes(tag);
    const T* from = in + (sources != nullptr ? sources[i] : i) * width;
    T* to = out + targets[i] * width;
    Index j = 0;
    for (; j + lanes <= width; j += lanes) {
      hn::StoreU(hn::Add(hn::LoadU(tag, to + j), hn::LoadU(tag, from + j)), tag, to + j);
    }
    for (; j < width; ++j) to[j] += from[j];
  }

  // Listing the thread's own pairs first spares a branch that would be mispredicted for half of
  // all.
  static void add_between(const RowSums job, Index begin, Index end) {
    std::array<Index, 512> own;
    for (Index next = 0; next < job.pairs;) {
      std::size_t count = 0;
      for (const Index last = std::min(job.pairs, next + std::ssize(own)); next < last; ++next) {
        own[count] = next;
        count += static_cast<std::size_t>(job.targets[next] - begin) <
                 static_cast<std::size_t>(end - begin);
      }
      for (std::size_t i = 0; i < count; ++i) job.add(own[i]);
    }
  }
};

template <class T>
void add_rows_as(const View& in, const View* sources, const View& targets, const View& out,
                 bool clears) {
  const kernels::Dense values(in), to(targets);
  std::optional<kernels::Dense> from;
  if (sources != nullptr) from.emplace(*sources);
  const Index rows = out.sizes[0], width = out.count / rows;
  const RowSums<T> job{values.data<T>(), from ? from->data<Index>() : nullptr,
                       to.data<Index>(), out.as<T>(),
                       targets.count,    width};
  parallel_for(rows, 1, job.pairs * width + (clears ? out.count : 0),
               [&](Index begin, Index end) HWY_ATTR {
                 if (clears) std::fill(job.out + begin * width, job.out + end * width, T{0});
                 RowSums<T>::add_between(job, begin, end);
               });
}

void add_rows_any(const View& in, const View* sources, const View& targets, const View& out,
                  bool clears) {
  (out.dtype == f32 ? add_rows_as<float> : add_rows_as<double>)(in, sources, targets, out, clears);
}

}  // namespace
}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gradus::detail {

HWY_EXPORT(add_rows_any);

void kernels::add_rows(const View& in, const View* sources, const View& targets, const View& out,
                       bool clears) {
  if (out.count > 0) HWY_DYNAMIC_DISPATCH(add_rows_any)(in, sources, targets, out, clears);
}

}  // namespace gradus::detail
#endif
