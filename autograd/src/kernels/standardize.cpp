// The loops of layer normalisation and batch normalisation, for every SIMD target.
#include "kernels/standardize.hpp"

#include <optional>

#include "base/parallel.hpp"
#include "kernels/copy.hpp"
#include "kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/standardize.cpp"
#include <hwy/foreach_target.h>

#include "kernels/runs-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {
namespace {

using kernels::Rescaling;
using kernels::Standardization;

// The whole vectors have a loop of their own, in which no load or store tests its length.
template <class T>
HWY_INLINE void for_each_stretch(Index begin, Index end, const auto& body) {
  constexpr Index lanes = Stretch<T>::lanes;
  for (; begin + lanes <= end; begin += lanes) body(Stretch<T>{begin, lanes});
  if (begin < end) body(Stretch<T>{begin, end - begin});
}

// The sums of u and of u v.
template <class Number>
struct SumPair {
  Number plain, weighted;
};

// As in the chain rule, a u of zero wins against a v that is not finite.
template <class T>
HWY_INLINE void add_pair(SumPair<Vector<T>>& sums, Vector<T> u, Vector<T> v) {
  sums = {sums.plain + u, sums.weighted + SimdMath<T>::where(u == 0, 0, u * v)};
}

// Those of the pairs {u, v} that `term(run, stretch)` gives. Long runs add up in f64.
template <class T>
HWY_INLINE SumPair<double> sum_runs(Index runs, Index length, const auto& term) {
  constexpr Index longest = 32 * Stretch<T>::lanes;
  const hn::ScalableTag<T> tag;
  SumPair<double> total{};
  const Index together = std::max<Index>(longest / length, 1);
  for (Index first = 0; first < runs; first += together) {
    for (Index start = 0; start < length; start += longest) {
      SumPair<Vector<T>> sums{0, 0};
      for (Index run = first; run < std::min(runs, first + together); ++run) {
        for_each_stretch<T>(start, std::min(length, start + longest), [&](Stretch<T> at) HWY_ATTR {
          const auto [u, v] = term(run, at);
          if (at.count == at.lanes) return add_pair<T>(sums, u, v);
          add_pair<T>(sums, hn::IfThenElseZero(at.mask(), u.raw),
                      hn::IfThenElseZero(at.mask(), v.raw));
        });
      }
      total.plain += hn::GetLane(hn::SumOfLanes(tag, sums.plain.raw));
      total.weighted += hn::GetLane(hn::SumOfLanes(tag, sums.weighted.raw));
    }
  }
  return total;
}

// A few rows of a layer normalisation. Each pass waits for a sum and a division, so short rows take
// each pass together.
template <class T>
struct RowBlock {
  using At = Stretch<T>;
  static constexpr Index most_rows = 8;

  // Measured from the first element, a large common offset costs no digits.
  struct Row {
    HWY_INLINE Vector<T> deviation(At at) const { return at.load(x) - first - centre; }
    HWY_INLINE Vector<T> standard(At at) const { return deviation(at) * scale; }

    const T* x;
    T first, centre, scale;
  };

  HWY_INLINE RowBlock(const T* x, Index count, Index length, T eps) : rows(count), n(length) {
    for (Index r = 0; r < rows; ++r) {
      Row& row = all[r] = {x + r * n, x[r * n], 0, 0};
      const auto offset = [row](At at) HWY_ATTR { return at.load(row.x) - row.first; };
      row.centre = sum_along<T>(n, offset) / static_cast<T>(n);
    }
    for (Index r = 0; r < rows; ++r) {
      const auto square = [row = all[r]](At at)
                              HWY_ATTR { return row.deviation(at) * row.deviation(at); };
      all[r].scale = 1 / std::sqrt(sum_along<T>(n, square) / static_cast<T>(n) + eps);
    }
  }

  HWY_INLINE SumPair<T> means(const auto& term) const {
    const auto sums = sum_runs<T>(1, n, [&](Index, At at) HWY_ATTR { return term(at); });
    return {static_cast<T>(sums.plain) / static_cast<T>(n),
            static_cast<T>(sums.weighted) / static_cast<T>(n)};
  }

  HWY_INLINE void write_value(const T* weight, const T* bias, T* out) const {
    for (Index r = 0; r < rows; ++r, out += n) {
      for_each_stretch<T>(0, n, [=, row = all[r]](At at) HWY_ATTR {
        const Vector<T> y = row.standard(at);
        at.store(weight == nullptr ? y : y * at.load(weight) + at.load(bias), out);
      });
    }
  }

  // With y the standardized row and h its gradient, dx = (h - mean(h) - y mean(h y)) scale.
  HWY_INLINE void write_gradient(const T* weight, const T* upstream, T* out, T* sums) const {
    const auto h = [weight](At at, const T* g) HWY_ATTR {
      return weight == nullptr ? at.load(g) : at.load(g) * at.load(weight);
    };
    std::array<SumPair<T>, most_rows> found;
    for (Index r = 0; r < rows; ++r) {
      found[r] = means([=, row = all[r], g = upstream + r * n](At at)
                           HWY_ATTR { return std::array{h(at, g), row.standard(at)}; });
    }
    const auto write_row = [&](Index r, auto product) HWY_ATTR {
      for_each_stretch<T>(0, n, [=, row = all[r], mean = found[r], next = n](At at) HWY_ATTR {
        const SimdMath<T> m;
        const Vector<T> y = row.standard(at), g = at.load(upstream);
        const Vector<T> rest = h(at, upstream) - mean.plain - m(product, y, mean.weighted);
        at.store(m(product, rest, row.scale), out);
        if (weight == nullptr) return;
        at.store(at.load(sums) + m(ChainProduct{}, g, y), sums);
        at.store(at.load(sums + next) + g, sums + next);
      });
    };
    for (Index r = 0; r < rows; ++r, upstream += n, out += n) {
      // A row with a finite scale is finite, and so needs no zero to win.
      std::isfinite(all[r].scale) ? write_row(r, Mul{}) : write_row(r, ChainProduct{});
    }
  }

  Index rows, n;
  std::array<Row, most_rows> all;
};

template <class T>
HWY_FLATTEN void standardize_rows(const std::array<const T*, 4>& inputs, T eps, Index rows, Index n,
                                  Index begin, Index end, T* out) {
  const auto [x, weight, bias, upstream] = inputs;
  const Index together = n * Index{sizeof(T)} <= 1024 ? RowBlock<T>::most_rows : 2;
  T* sums = nullptr;
  for (Index row = begin; row < end; row += together) {
    const RowBlock<T> block(x + row * n, std::min(together, end - row), n, eps);
    if (upstream == nullptr) {
      block.write_value(weight, bias, out + row * n);
      continue;
    }
    if (weight != nullptr && row % Standardization::rows_per_sum == 0) {
      sums = out + (rows + row / Standardization::rows_per_sum * 2) * n;
      std::fill_n(sums, 2 * n, T{0});
    }
    block.write_gradient(weight, upstream + row * n, out + row * n, sums);
  }
}

template <class T>
void standardize_as(const Standardization& function, const View* upstream, const View& out) {
  const View& x = function.x;
  const std::array views{&x, function.weight, function.bias, upstream};
  std::array<std::optional<kernels::Dense>, 4> dense;
  std::array<const T*, 4> inputs{};
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (views[i] != nullptr) inputs[i] = dense[i].emplace(*views[i], out.dtype).template data<T>();
  }
  const Index n = x.sizes[x.rank - 1], rows = x.count / n;
  const Index unit = out.count > x.count ? Standardization::rows_per_sum : 1;
  parallel_for(rows, unit, 4 * x.count, [&](Index begin, Index end) HWY_ATTR {
    standardize_rows(inputs, static_cast<T>(function.eps), rows, n, begin, end, out.as<T>());
  });
}

void standardize_any(const Standardization& function, const View* upstream, const View& out) {
  (out.dtype == f32 ? standardize_as<float> : standardize_as<double>)(function, upstream, out);
}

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

HWY_EXPORT(standardize_any);
HWY_EXPORT(channel_sums_any);
HWY_EXPORT(rescale_any);

void kernels::standardize(const Standardization& function, const View* upstream, const View& out) {
  if (function.x.count > 0) HWY_DYNAMIC_DISPATCH(standardize_any)(function, upstream, out);
}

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
