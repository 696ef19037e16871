// The loops of softmax and its cross-entropy, for every SIMD target.
#include "kernels/softmax.hpp"

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "kernels/accelerator.hpp"
#include "kernels/copy.hpp"
#include "kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/softmax.cpp"
#include <hwy/foreach_target.h>

#include "kernels/fold-inl.hpp"
#include "kernels/runs-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {
namespace {

// Calls `finish(row, x, weights, shift, total)` for each row x along the last axis. Its softmax is
// weights / total, and the weights are exp(x - shift). A block of rows shares one run of
// exponentials, which fills the vectors however short the rows.
template <class T, class Finish>
void for_each_row(const View& logits, const Finish& finish) {
  const kernels::Dense dense(logits);
  const Index width = logits.dims().back();
  parallel_for(logits.count / width, 1, 12 * logits.count, [&](Index begin, Index end) HWY_ATTR {
    constexpr T most = std::numeric_limits<T>::max();
    const SimdMath<T> m;
    const Index block = std::min(divide_up(1024, width), end - begin);
    const Index padded = round_up(block * width, m.lanes);
    const Storage memory = scratch<T>(padded + block);
    T* weights = memory.data<T>();
    T* shifts = weights + padded;

    for (Index first = begin; first < end; first += block) {
      const Index rows = std::min(block, end - first);
      const T* x = dense.data<T>() + first * width;
      for (Index i = 0; i < rows; ++i) {
        const T shift = std::clamp(Fold<Maximum, T>::run(x + i * width, width), -most, most);
        for (Index j = i * width; j < (i + 1) * width; ++j) weights[j] = x[j] - shift;
        shifts[i] = shift;
      }
      std::fill(weights + rows * width, weights + round_up(rows * width, m.lanes), T{0});
      for (Index j = 0; j < rows * width; j += m.lanes) {
        m.store(m.exp(m.load(weights + j)), weights + j);
      }
      for (Index i = 0; i < rows; ++i) {
        const T total = Fold<Add, T>::run(weights + i * width, width);  // 0 if every logit is -inf
        finish(first + i, x + i * width, weights + i * width, shifts[i], total == 0 ? 1 : total);
      }
    }
  });
}

template <class T>
void softmax_as(const View& logits, bool takes_log, const View& out) {
  const Index width = logits.dims().back();
  for_each_row<T>(logits, [&](Index row, const T* x, const T* weights, T shift, T total) HWY_ATTR {
    T* __restrict y = out.as<T>() + row * width;
    if (takes_log) {
      const T log_total = std::log(total);
      for (Index j = 0; j < width; ++j) y[j] = x[j] - shift - log_total;
    } else {
      for (Index j = 0; j < width; ++j) y[j] = weights[j] / total;
    }
  });
}

// With p the probabilities, it is p (g - Σ g p), and through their logarithms g - p Σ g.
template <class T>
void softmax_gradient_as(const View& result, const View& upstream, bool takes_log,
                         const View& out) {
  const kernels::Dense results(result);
  const kernels::Dense terms(upstream, out.dtype);
  const Index width = out.dims().back();
  parallel_for(out.count / width, 1, 4 * out.count, [&](Index begin, Index end) HWY_ATTR {
    const SimdMath<T> m;
    for (Index first = begin * width; first < end * width; first += width) {
      const T* y = results.data<T>() + first;
      const T* g = terms.data<T>() + first;
      const Vector<T> total = sum_along<T>(width, [&](Stretch<T> at) HWY_ATTR {
        return takes_log ? at.load(g) : m(ChainProduct{}, at.load(g), at.load(y));
      });
      for (Stretch<T> at{0, width}; at.count > 0; at.advance()) {
        at.store(takes_log ? at.load(g) - m(ChainProduct{}, m.exp(at.load(y)), total)
                           : m(ChainProduct{}, at.load(y), at.load(g) - total),
                 out.as<T>() + first);
      }
    }
  });
}

template <class T>
void losses_as(const View& logits, const Index* labels, Index ignored, const View& out) {
  for_each_row<T>(logits, [&](Index row, const T* x, const T*, T shift, T total) HWY_ATTR {
    out.as<T>()[row] = labels[row] == ignored ? 0 : std::log(total) - (x[labels[row]] - shift);
  });
}

template <class T>
void gradients_as(const View& logits, const Index* labels, Index ignored, const View& upstream,
                  const View& out) {
  const kernels::Dense dense(upstream, out.dtype);
  const Index classes = logits.sizes[1];
  for_each_row<T>(logits, [&](Index row, const T*, const T* weights, T, T total) HWY_ATTR {
    const Index label = labels[row];
    const T g = dense.data<T>()[row];
    T* __restrict gradient = out.as<T>() + row * classes;
    if (label == ignored || g == 0) return std::fill(gradient, gradient + classes, T{0});
    const ScalarMath<T> scalar;
    const T scale = g / total;
    for (Index j = 0; j < classes; ++j) gradient[j] = scalar(ChainProduct{}, scale, weights[j]);
    gradient[label] = scalar(ChainProduct{}, g, weights[label] / total - 1);
  });
}

void softmax_rows(const View& logits, bool takes_log, const View& out) {
  (out.dtype == f32 ? softmax_as<float> : softmax_as<double>)(logits, takes_log, out);
}

void softmax_gradient_rows(const View& result, const View& upstream, bool takes_log,
                           const View& out) {
  (out.dtype == f32 ? softmax_gradient_as<float> : softmax_gradient_as<double>)(result, upstream,
                                                                                takes_log, out);
}

void cross_entropy_rows(const View& logits, const Index* labels, Index ignored,
                        const View* upstream, const View& out) {
  if (upstream == nullptr)
    return (out.dtype == f32 ? losses_as<float> : losses_as<double>)(logits, labels, ignored, out);
  (out.dtype == f32 ? gradients_as<float> : gradients_as<double>)(logits, labels, ignored,
                                                                  *upstream, out);
}

}  // namespace
}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gradus::detail {

HWY_EXPORT(softmax_rows);
HWY_EXPORT(softmax_gradient_rows);
HWY_EXPORT(cross_entropy_rows);

void kernels::softmax(const View& logits, bool takes_log, const View& out) {
  if (logits.count > 0) HWY_DYNAMIC_DISPATCH(softmax_rows)(logits, takes_log, out);
}

void kernels::softmax_gradient(const View& result, const View& upstream, bool takes_log,
                               const View& out) {
  if (out.count > 0) HWY_DYNAMIC_DISPATCH(softmax_gradient_rows)(result, upstream, takes_log, out);
}

void kernels::cross_entropy(const View& logits, const View& labels, Index ignored,
                            const View* upstream, const View& out) {
  const Index classes = logits.sizes[1];
  if (const auto stray = first_stray(labels, classes, ignored)) {
    fail("row {} has the label {}, but the {} classes are numbered 0 to {}", stray->position,
         stray->value, classes, classes - 1);
  }
  if (logits.count == 0) return;
  if (out.device != cpu) return accelerator().cross_entropy(logits, labels, ignored, upstream, out);
  const Dense dense(labels);
  HWY_DYNAMIC_DISPATCH(cross_entropy_rows)(logits, dense.data<Index>(), ignored, upstream, out);
}

}  // namespace gradus::detail
#endif
