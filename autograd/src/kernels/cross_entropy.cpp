// The loops of softmax cross-entropy, for every SIMD target.
#include "kernels/cross_entropy.hpp"

#include <optional>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "kernels/accelerator.hpp"
#include "kernels/copy.hpp"
#include "kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cross_entropy.cpp"
#include <hwy/foreach_target.h>

#include "kernels/fold-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {
namespace {

template <class T>
struct CrossEntropy {
  const T* logits;
  const Index* labels;
  const T* upstream;
  T* out;
  Index classes;
  Index ignored;

  // A block of rows shares one run of exponentials, which fills the vectors however few the
  // classes.
  void run(Index begin, Index end) const {
    const SimdMath<T> m;
    const Index block = std::min(divide_up(1024, classes), end - begin);
    const Index padded = round_up(block * classes, m.lanes);
    const Storage memory = scratch<T>(padded + block);
    T* weights = memory.data<T>();
    T* shifts = weights + padded;

    for (Index first = begin; first < end; first += block) {
      const Index rows = std::min(block, end - first);
      for (Index row = 0; row < rows; ++row) {
        const T* x = logits + (first + row) * classes;
        const T largest = Fold<Maximum, T>::run(x, classes);
        const T shift = shifts[row] = std::isfinite(largest) ? largest : 0;
        for (Index j = 0; j < classes; ++j) weights[row * classes + j] = x[j] - shift;
      }
      std::fill(weights + rows * classes, weights + round_up(rows * classes, m.lanes), T{0});
      for (Index j = 0; j < rows * classes; j += m.lanes) {
        m.store(m.exp(m.load(weights + j)), weights + j);
      }
      for (Index row = 0; row < rows; ++row) {
        finish_row(first + row, weights + row * classes, shifts[row]);
      }
    }
  }

  HWY_INLINE void finish_row(Index row, const T* weights, T shift) const {
    const Index label = labels[row];
    T total = Fold<Add, T>::run(weights, classes);
    if (total == 0) total = 1;  // every logit is -inf
    if (upstream == nullptr) {
      out[row] = label == ignored ? 0 : std::log(total) - (logits[row * classes + label] - shift);
      return;
    }
    T* gradient = out + row * classes;
    if (label == ignored || upstream[row] == 0)
      return std::fill(gradient, gradient + classes, T{0});
    const ScalarMath<T> scalar;
    const T scale = upstream[row] / total;
    for (Index j = 0; j < classes; ++j) gradient[j] = scalar(ChainProduct{}, scale, weights[j]);
    gradient[label] = scalar(ChainProduct{}, upstream[row], weights[label] / total - 1);
  }
};

template <class T>
void run_rows(const View& logits, const Index* labels, Index ignored, const View* upstream,
              const View& out) {
  const kernels::Dense x(logits);
  std::optional<kernels::Dense> weights;
  if (upstream != nullptr) weights.emplace(*upstream, out.dtype);
  const CrossEntropy<T> job{x.data<T>(), labels,          weights ? weights->data<T>() : nullptr,
                            out.as<T>(), logits.sizes[1], ignored};
  parallel_for(logits.sizes[0], 1, 12 * logits.count,
               [&](Index begin, Index end) HWY_ATTR { job.run(begin, end); });
}

void cross_entropy_rows(const View& logits, const Index* labels, Index ignored,
                        const View* upstream, const View& out) {
  (out.dtype == f32 ? run_rows<float> : run_rows<double>)(logits, labels, ignored, upstream, out);
}

}  // namespace
}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gradus::detail {

HWY_EXPORT(cross_entropy_rows);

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
