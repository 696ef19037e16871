// The loops of attention, for every SIMD target. One head takes a block of queries at a time. Its
// weights lie [keys, queries], so that each lane of a vector runs one query's softmax.
#include "kernels/attention.hpp"

#include <optional>

#include "base/parallel.hpp"
#include "kernels/copy.hpp"
#include "kernels/gemm.hpp"
#include "kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/attention.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {
namespace {

using kernels::Matrix;

template <class T>
class Head {
 public:
  // The dense arrays. Without an upstream, `out` holds the result alone.
  struct Arrays {
    const T *query, *key, *value, *upstream;
    T* out;
  };

  Head(const kernels::Attention& problem, Arrays arrays)
      : problem_(problem),
        all_(arrays),
        queries_(problem.query.sizes[1]),
        keys_(problem.key.sizes[1]),
        features_(problem.query.sizes[2]),
        width_(features_ / problem.heads),
        pitch_(round_up(std::min(queries_, block), m.lanes)),
        scale_(1 / std::sqrt(static_cast<T>(width_))),
        memory_(scratch<T>(2 * keys_ * pitch_)) {
    std::fill_n(memory_.data<T>(), 2 * keys_ * pitch_, T{0});
  }

  void run(Index row, Index head) const {
    const Index key_start = row * keys_ * features_ + head * width_;
    const Matrix<const T> key = matrix(all_.key + key_start);
    const Matrix<const T> value = matrix(all_.value + key_start);
    T* weights = memory_.data<T>();
    T* slopes = weights + keys_ * pitch_;

    // From the last block back, so that the first to write a gradient sees the most keys.
    for (Index first = (queries_ - 1) / block * block; first >= 0; first -= block) {
      const Index count = std::min(block, queries_ - first);
      const bool is_last = first + count == queries_;
      const Index seen = problem_.is_causal && !is_last ? std::min(keys_, first + count) : keys_;
      const Index start = (row * queries_ + first) * features_ + head * width_;
      const Matrix<const T> query = matrix(all_.query + start);
      const auto scores = [&](Matrix<const T> a, Matrix<const T> b, T* to) HWY_ATTR {
        kernels::gemm(
            kernels::Gemm<T>{seen, count, width_, a, b.transposed(), {}, {to, pitch_, 1}});
      };
      const auto for_queries = [&](const T* a, Matrix<const T> b, T* to) HWY_ATTR {
        kernels::gemm(
            kernels::Gemm<T>{count, width_, seen, {a, 1, pitch_}, b, {}, {to, features_, 1}});
      };
      const auto add_for_keys = [&](const T* a, Matrix<const T> b, T* to) HWY_ATTR {
        kernels::gemm(kernels::Gemm<T>{seen,
                                       width_,
                                       count,
                                       {a, pitch_, 1},
                                       b,
                                       matrix(is_last ? nullptr : to),
                                       {to, features_, 1}});
      };

      scores(key, query, weights);
      if (problem_.mask != nullptr) add_mask(row, head, first, count, seen, weights);
      for (Index j = 0; j < count; j += m.lanes) softmax(weights + j, first + j, seen);
      if (all_.upstream == nullptr) {
        for_queries(weights, value, all_.out + start);
        continue;
      }
      const Matrix<const T> upstream = matrix(all_.upstream + start);
      T* key_gradient = all_.out + problem_.query.count + key_start;
      add_for_keys(weights, upstream, key_gradient + problem_.key.count);
      scores(value, upstream, slopes);
      for (Index j = 0; j < count; j += m.lanes) softmax_gradient(weights + j, slopes + j, seen);
      for_queries(slopes, key, all_.out + start);
      add_for_keys(slopes, query, key_gradient);
    }
  }

 private:
  static constexpr SimdMath<T> m{};
  static constexpr Index block = 64;

  [[nodiscard]] Matrix<const T> matrix(const T* first) const { return {first, features_, 1}; }

  // Scales the scores on the way, which `softmax` then leaves out.
  void add_mask(Index row, Index head, Index first, Index count, Index seen, T* scores) const {
    const Index* strides = problem_.mask->strides;
    const T* mask =
        problem_.mask->as<T>() + row * strides[0] + head * strides[1] + first * strides[2];
    for (Index k = 0; k < seen; ++k, scores += pitch_, mask += strides[3]) {
      for (Index q = 0; q < count; ++q) scores[q] = scores[q] * scale_ + mask[q * strides[2]];
    }
  }

  // Of one vector of queries, from query `first` on.
  void softmax(T* scores, Index first, Index seen) const {
    const Vector<T> scale = problem_.mask != nullptr ? 1 : scale_;
    const Vector<T> offsets = hn::Iota(typename Vector<T>::Tag(), 0);
    const Index live = problem_.is_causal ? std::min(seen, first + m.lanes) : seen;
    Vector<T> largest = -m.infinity;
    for (Index k = 0; k < live; ++k) {
      Vector<T> x = m.load(scores + k * pitch_) * scale;
      if (problem_.is_causal) x = m.where(offsets < static_cast<double>(k - first), -m.infinity, x);
      m.store(x, scores + k * pitch_);
      largest = m.where(largest < x, x, largest);
    }
    largest = m.where(m.abs(largest) < m.infinity, largest, 0);
    Vector<T> total = 0;
    for (Index k = 0; k < live; ++k) {
      const Vector<T> weight = m.exp(m.load(scores + k * pitch_) - largest);
      m.store(weight, scores + k * pitch_);
      total = total + weight;
    }
    const Vector<T> share = 1 / m.where(total == 0, 1, total);
    for (Index k = 0; k < seen; ++k) {
      m.store(k < live ? m.load(scores + k * pitch_) * share : 0, scores + k * pitch_);
    }
  }

  // From the gradient g of the weights p to that of the unscaled scores, p (g - sum(p g)) scale.
  void softmax_gradient(const T* p, T* g, Index seen) const {
    Vector<T> total = 0;
    for (Index k = 0; k < seen * pitch_; k += pitch_) total = total + m.load(p + k) * m.load(g + k);
    for (Index k = 0; k < seen * pitch_; k += pitch_) {
      m.store(m.load(p + k) * (m.load(g + k) - total) * scale_, g + k);
    }
  }

  const kernels::Attention& problem_;
  Arrays all_;
  Index queries_, keys_, features_, width_, pitch_;
  T scale_;
  Storage memory_;
};

template <class T>
void attend_as(const kernels::Attention& problem, const View* upstream, const View& out) {
  const kernels::Dense query(problem.query), key(problem.key), value(problem.value);
  std::optional<kernels::Dense> terms;
  if (upstream != nullptr) terms.emplace(*upstream, out.dtype);
  const Index work = problem.query.count * problem.key.sizes[1] / (terms ? 1 : 2);
  parallel_for(problem.query.sizes[0] * problem.heads, 1, work,
               [&](Index begin, Index end) HWY_ATTR {
                 const Head<T> head(problem, {query.data<T>(), key.data<T>(), value.data<T>(),
                                              terms ? terms->data<T>() : nullptr, out.as<T>()});
                 for (Index i = begin; i < end; ++i) head.run(i / problem.heads, i % problem.heads);
               });
}

void attend_any(const kernels::Attention& problem, const View* upstream, const View& out) {
  (out.dtype == f32 ? attend_as<float> : attend_as<double>)(problem, upstream, out);
}

}  // namespace
}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gradus::detail {

HWY_EXPORT(attend_any);

void kernels::attend(const Attention& problem, const View* upstream, const View& out) {
  if (problem.query.count == 0 || problem.key.count == 0) return fill_with_zeros(out);
  HWY_DYNAMIC_DISPATCH(attend_any)(problem, upstream, out);
}

}  // namespace gradus::detail
#endif
