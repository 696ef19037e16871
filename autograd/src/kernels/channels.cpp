// The loops of batch normalisation, for every SIMD target.
#include "kernels/channels.hpp"

#include "base/parallel.hpp"
#include "kernels/copy.hpp"
#include "kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/channels.cpp"
#include <hwy/foreach_target.h>

#include "kernels/sum_pairs-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {
namespace {

using kernels::Rescaling;

// An array as [batch, channels, length]. Where the length is 1, the lanes take different channels.
struct ChannelRuns {
  explicit ChannelRuns(const View& x)
      : batch(x.sizes[0]), channels(x.sizes[1]), length(x.count / (batch * channels)) {}

  Index batch, channels, length;
};

// The SumPair of u and v = x - centre for each channel from `begin` to `end`, divided by `count`,
// as two rows of `out`. Without `factors`, u is v too.
template <class T>
HWY_FLATTEN void sum_channels(ChannelRuns form, const T* x, const T* centre, const T* factors,
                              Index begin, Index end, double count, T* out) {
  using At = Stretch<T>;
  const Index row = form.channels * form.length;
  const auto term = [=](Index first, At at, Vector<T> middle) HWY_ATTR {
    const Vector<T> v = at.load(x + first) - middle;
    return std::array{factors == nullptr ? v : at.load(factors + first), v};
  };
  std::vector<SumPair<double>> totals(end - begin);
  for (Index c = begin; c < end && form.length > 1; ++c) {
    totals[c - begin] = sum_runs<T>(form.batch, form.length, [=](Index n, At at) HWY_ATTR {
      return term(n * row + c * form.length, at, centre[c]);
    });
  }
  // Few rows at a time, since more that lie a power of two apart would not share the cache.
  constexpr Index together = 4, longest = 64;
  T* weighted = out + form.channels;
  for (Index start = 0; start < form.batch && form.length == 1; start += longest) {
    std::fill(out + begin, out + end, T{0});
    std::fill(weighted + begin, weighted + end, T{0});
    for (Index first = start; first < std::min(form.batch, start + longest); first += together) {
      for_each_stretch<T>(begin, end, [=](At at) HWY_ATTR {
        SumPair<Vector<T>> sums{at.load(out), at.load(weighted)};
        for (Index n = first; n < std::min(form.batch, first + together); ++n) {
          const auto [u, v] = term(n * row, at, at.load(centre));
          add_pair<T>(sums, u, v);
        }
        at.store(sums.plain, out);
        at.store(sums.weighted, weighted);
      });
    }
    for (Index c = begin; c < end; ++c) {
      totals[c - begin].plain += out[c];
      totals[c - begin].weighted += weighted[c];
    }
  }
  for (Index c = begin; c < end; ++c) {
    out[c] = static_cast<T>(totals[c - begin].plain / count);
    weighted[c] = static_cast<T>(totals[c - begin].weighted / count);
  }
}

// With no centre and no upstream, the moments.
template <class T>
void channel_sums_as(const View& x, const View* centre, const View* upstream, const View& out) {
  const ChannelRuns form(x);
  const kernels::Dense values(x);
  const Index unit = form.length == 1 ? 64 / sizeof(T) : 1;
  if (upstream != nullptr) {
    const kernels::Dense middles(*centre), terms(*upstream, out.dtype);
    return parallel_for(form.channels, unit, 2 * x.count, [&](Index begin, Index end) HWY_ATTR {
      sum_channels(form, values.data<T>(), middles.data<T>(), terms.data<T>(), begin, end, 1,
                   out.as<T>());
    });
  }
  const Storage memory = scratch<T>(form.channels);
  T* means = memory.data<T>();
  const auto count = static_cast<double>(form.batch * form.length);
  parallel_for(form.channels, unit, 2 * x.count, [&](Index begin, Index end) HWY_ATTR {
    // Runs of a few channels are still in the cache for their second pass.
    const Index together = form.length == 1 ? end - begin : divide_up(256, form.length);
    for (Index first = begin; first < end; first += together) {
      const Index last = std::min(end, first + together);
      for (Index c = first; c < last; ++c) means[c] = values.data<T>()[c * form.length];
      sum_channels<T>(form, values.data<T>(), means, nullptr, first, last, count, out.as<T>());
      for (Index c = first; c < last; ++c) means[c] += out.as<T>()[c];
      sum_channels<T>(form, values.data<T>(), means, nullptr, first, last, count, out.as<T>());
      std::copy(means + first, means + last, out.as<T>() + first);
    }
  });
}

void channel_sums_any(const View& x, const View* centre, const View* upstream, const View& out) {
  (out.dtype == f32 ? channel_sums_as<float> : channel_sums_as<double>)(x, centre, upstream, out);
}

// The runs from `begin` to `end`, of which each is a channel of a sample, or a whole sample.
template <class Product, class T>
HWY_FLATTEN void rescale_runs(ChannelRuns form, const std::array<const T*, 4>& inputs, Index begin,
                              Index end, T* out, bool accumulate) {
  using At = Stretch<T>;
  const auto run = [&](Index first, Index length, auto of_channel) HWY_ATTR {
    for_each_stretch<T>(0, length, [=, x = inputs[0] + first, to = out + first](At at) HWY_ATTR {
      const Vector<T> y =
          SimdMath<T>{}(Product{}, at.load(x) - of_channel(0, at), of_channel(1, at)) +
          of_channel(2, at);
      at.store(accumulate ? at.load(to) + y : y, to);
    });
  };
  for (Index i = begin, c = begin % form.channels; i < end; ++i) {
    if (form.length == 1) {
      run(i * form.channels, form.channels,
          [inputs](int k, At at) HWY_ATTR { return at.load(inputs[k + 1]); });
      continue;
    }
    const std::array numbers{inputs[1][c], inputs[2][c], inputs[3][c]};
    run(i * form.length, form.length,
        [numbers](int k, At) HWY_ATTR { return Vector<T>(numbers[k]); });
    if (++c == form.channels) c = 0;
  }
}

template <class T>
void rescale_as(const std::array<const View*, 4>& views, const View& out, Rescaling kind) {
  const kernels::Dense x(*views[0]), centre(*views[1]), scale(*views[2]), shift(*views[3]);
  const std::array inputs{x.data<T>(), centre.data<T>(), scale.data<T>(), shift.data<T>()};
  const ChannelRuns form(out);
  const auto run = kind == Rescaling::value ? rescale_runs<Mul, T> : rescale_runs<ChainProduct, T>;
  parallel_for(form.length == 1 ? form.batch : form.batch * form.channels, 1, out.count,
               [&](Index begin, Index end) HWY_ATTR {
                 run(form, inputs, begin, end, out.as<T>(), kind == Rescaling::added_gradient);
               });
}

void rescale_any(const std::array<const View*, 4>& views, const View& out, Rescaling kind) {
  (out.dtype == f32 ? rescale_as<float> : rescale_as<double>)(views, out, kind);
}

}  // namespace
}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gradus::detail {

HWY_EXPORT(channel_sums_any);
HWY_EXPORT(rescale_any);

void kernels::channel_moments(const View& x, const View& out) {
  HWY_DYNAMIC_DISPATCH(channel_sums_any)(x, nullptr, nullptr, out);
}

void kernels::channel_sums(const View& x, const View& centre, const View& upstream,
                           const View& out) {
  HWY_DYNAMIC_DISPATCH(channel_sums_any)(x, &centre, &upstream, out);
}

void kernels::rescale_channels(const View& x, const View& centre, const View& scale,
                               const View& shift, const View& out, Rescaling kind) {
  HWY_DYNAMIC_DISPATCH(rescale_any)({&x, &centre, &scale, &shift}, out, kind);
}

}  // namespace gradus::detail
#endif
