// The loops of layer normalisation, for every SIMD target.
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

// Each pass waits for a sum and a division, so several rows take each pass together.
template <class T>
void standardize_block(const T* x, const T* upstream, T* out, Index rows, Index n, T eps) {
  using At = Stretch<T>;
  const auto mean = [n](const auto& term)
                        HWY_ATTR { return sum_along<T>(n, term) / static_cast<T>(n); };
  std::array<T, 8> centres, scales;
  // Measured from the first element, a large common offset costs no digits.
  for (Index r = 0; r < rows; ++r) {
    centres[r] = mean([&](At at) HWY_ATTR { return at.load(x + r * n) - x[r * n]; });
  }
  const auto deviation = [&](Index r, At at)
                             HWY_ATTR { return at.load(x + r * n) - x[r * n] - centres[r]; };
  for (Index r = 0; r < rows; ++r) {
    const T variance = mean([&](At at) HWY_ATTR { return deviation(r, at) * deviation(r, at); });
    scales[r] = 1 / std::sqrt(variance + eps);
  }
  for (Index r = 0; r < rows; ++r) {
    for (At at{0, n}; at.count > 0; at.advance()) {
      at.store(deviation(r, at) * scales[r], out + r * n);
    }
  }
  if (upstream == nullptr) return;

  // With y the result, dx = (g - mean(g) - y mean(g y)) / sqrt(variance + eps).
  std::array<T, 8> shifts, slopes;
  for (Index r = 0; r < rows; ++r) {
    const T* g = upstream + r * n;
    shifts[r] = mean([&](At at) HWY_ATTR { return at.load(g); });
    slopes[r] = mean([&](At at) HWY_ATTR { return at.load(g) * at.load(out + r * n); });
  }
  for (Index r = 0; r < rows; ++r) {
    for (At at{0, n}; at.count > 0; at.advance()) {
      const Vector<T> y = at.load(out + r * n);
      at.store((at.load(upstream + r * n) - shifts[r] - y * slopes[r]) * scales[r], out + r * n);
    }
  }
}

template <class T>
void standardize_as(const View& x, double eps, const View* upstream, const View& out) {
  const kernels::Dense values(x);
  std::optional<kernels::Dense> terms;
  if (upstream != nullptr) terms.emplace(*upstream, out.dtype);
  const Index n = x.sizes[x.rank - 1];
  parallel_for(x.count / n, 1, 4 * x.count, [&](Index begin, Index end) HWY_ATTR {
    for (Index row = begin; row < end; row += 8) {
      standardize_block(values.data<T>() + row * n, terms ? terms->data<T>() + row * n : nullptr,
                        out.as<T>() + row * n, std::min<Index>(8, end - row), n,
                        static_cast<T>(eps));
    }
  });
}

void standardize_any(const View& x, double eps, const View* upstream, const View& out) {
  (out.dtype == f32 ? standardize_as<float> : standardize_as<double>)(x, eps, upstream, out);
}

}  // namespace
}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gradus::detail {

HWY_EXPORT(standardize_any);

void kernels::standardize(const View& x, double eps, const View* upstream, const View& out) {
  if (x.count > 0) HWY_DYNAMIC_DISPATCH(standardize_any)(x, eps, upstream, out);
}

}  // namespace gradus::detail
#endif
