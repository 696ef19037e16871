// The loops of layer normalisation, for every SIMD target.
#include "kernels/standardize.hpp"

#include <optional>

#include "base/parallel.hpp"
#include "kernels/copy.hpp"
#include "kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/standardize.cpp"
#include <hwy/foreach_target.h>

#include "kernels/sum_pairs-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {
namespace {

using kernels::Standardization;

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

}  // namespace
}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gradus::detail {

HWY_EXPORT(standardize_any);

void kernels::standardize(const Standardization& function, const View* upstream, const View& out) {
  if (function.x.count > 0) HWY_DYNAMIC_DISPATCH(standardize_any)(function, upstream, out);
}

}  // namespace gradus::detail
#endif
