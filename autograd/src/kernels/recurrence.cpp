// The loops over time, for every SIMD target. Each thread takes its own sequences through all
// steps.
#include "kernels/recurrence.hpp"

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "kernels/copy.hpp"
#include "kernels/gemm.hpp"
#include "kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/recurrence.cpp"
#include <hwy/foreach_target.h>

#include "kernels/gemm_pack-inl.hpp"
#include "kernels/recurrence_cells-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gradus::detail::HWY_NAMESPACE {
namespace {

using kernels::Gemm;
using kernels::Matrix;

template <class T>
class Sequences {
 public:
  Sequences(const kernels::Recurrence& problem, const T* records, Index steps)
      : problem_(problem),
        state_(problem.state),
        weight_(problem.weight),
        records_(records),
        batch_(problem.state.sizes[0]),
        steps_(steps),
        n_(problem.weight.sizes[1]),
        gates_(problem.weight.sizes[0]),
        states_(problem.state.sizes[1]),
        record_(kernels::record_count(problem.cell) * n_) {}

  void share_out(const auto& body) const {
    constexpr Index least_rows = 4;  // a thread reads all of the weight at every step
    parallel_for(batch_, least_rows, batch_ * steps_ * gates_ * (n_ / 8 + 8), body);
  }

  void forward(const T* inputs, const T* bias, T* records, Index begin, Index end) const {
    const auto cell = Cells<T>::forward[static_cast<int>(problem_.cell)];
    // The weight is turned once for all steps. Its odd pitch spreads a column over the cache.
    const Index pitch = round_up(gates_, 32) + 16;
    const Storage memory = scratch<T>((end - begin + n_) * pitch);
    T* products = memory.data<T>() + n_ * pitch;
    store_transposed(weight_.data<T>(),
                     Gemm<T>{n_, gates_, 0, {}, {}, {}, {memory.data<T>(), pitch, 1}});

    for (Index done = 0; done < steps_; ++done) {
      const Matrix<const T> before = state_before(done);
      kernels::gemm(Gemm<T>{end - begin,
                            gates_,
                            n_,
                            before.from(begin, 0),
                            {memory.data<T>(), pitch, 1},
                            {bias, 0, 1},
                            {products, pitch, 1}});
      for (Index row = begin; row < end; ++row) {
        const Index place = row * steps_ + time_of(done);
        T* record = records + place * record_;
        if (has_ended(row, done)) {
          std::fill(std::copy_n(&before.at(row, 0), states_, record), record + record_, T{0});
        } else {
          cell({inputs + place * gates_, products + (row - begin) * pitch, &before.at(row, 0),
                record, n_});
        }
      }
    }
  }

  void backward(const T* upstream, T* out, Index begin, Index end) const {
    const auto cell = Cells<T>::backward[static_cast<int>(problem_.cell)];
    const kernels::RecurrenceGradient parts(problem_.cell, batch_, steps_, n_);
    const Matrix<T> carry{out + parts.of_state, states_, 1};
    std::fill_n(&carry.at(begin, 0), (end - begin) * states_, T{0});

    for (Index done = steps_ - 1; done >= 0; --done) {
      const Matrix<const T> before = state_before(done);
      for (Index row = begin; row < end; ++row) {
        const Index place = row * steps_ + time_of(done);
        T* of_input = out + place * gates_;
        std::copy_n(&before.at(row, 0), n_, out + parts.before + place * n_);
        if (has_ended(row, done)) {
          for (Index j = 0; j < states_; ++j) carry.at(row, j) += upstream[place * record_ + j];
          std::fill_n(of_input, gates_, T{0});
          std::fill_n(of_input + parts.of_products, gates_, T{0});
        } else {
          cell({upstream + place * record_, records_ + place * record_, &before.at(row, 0),
                &carry.at(row, 0), of_input, of_input + parts.of_products, n_});
        }
      }
      const T* of_products = out + parts.of_products + (begin * steps_ + time_of(done)) * gates_;
      kernels::gemm(Gemm<T>{end - begin,
                            n_,
                            gates_,
                            {of_products, steps_ * gates_, 1},
                            {weight_.data<T>(), n_, 1},
                            {&carry.at(begin, 0), states_, 1},
                            carry.from(begin, 0)});
    }
  }

 private:
  // `done` counts steps in the order in which they run.
  [[nodiscard]] Index time_of(Index done) const {
    return problem_.reverse ? steps_ - 1 - done : done;
  }

  [[nodiscard]] bool has_ended(Index row, Index done) const {
    const View* lengths = problem_.lengths;
    return lengths != nullptr && time_of(done) >= lengths->as<Index>()[row * lengths->strides[0]];
  }

  [[nodiscard]] Matrix<const T> state_before(Index done) const {
    if (done == 0) return {state_.data<T>(), states_, 1};
    return {records_ + time_of(done - 1) * record_, steps_ * record_, 1};
  }

  const kernels::Recurrence& problem_;
  kernels::Dense state_, weight_;
  const T* records_;
  Index batch_, steps_, n_;
  Index gates_, states_, record_;  // in elements
};

template <class T>
void recur_as(const kernels::Recurrence& problem, bool back, const View& a, const View& b,
              const View& out) {
  const kernels::Dense first(a), second(b, out.dtype);
  const Sequences<T> all(problem, back ? first.data<T>() : out.as<T>(), a.sizes[1]);
  all.share_out([&](Index begin, Index end) HWY_ATTR {
    back ? all.backward(second.data<T>(), out.as<T>(), begin, end)
         : all.forward(first.data<T>(), second.data<T>(), out.as<T>(), begin, end);
  });
}

void recur_any(const kernels::Recurrence& problem, bool back, const View& a, const View& b,
               const View& out) {
  if (out.count == 0) return;
  (out.dtype == f32 ? recur_as<float> : recur_as<double>)(problem, back, a, b, out);
}

}  // namespace
}  // namespace gradus::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gradus::detail {

HWY_EXPORT(recur_any);

void kernels::recur(const Recurrence& problem, const View& inputs, const View& bias,
                    const View& records) {
  for (Index row = 0; problem.lengths != nullptr && row < inputs.sizes[0]; ++row) {
    const Index length = problem.lengths->as<Index>()[row * problem.lengths->strides[0]];
    if (length < 0 || length > inputs.sizes[1]) {
      fail("sequence {} has the length {}, but the input has {} steps", row, length,
           inputs.sizes[1]);
    }
  }
  HWY_DYNAMIC_DISPATCH(recur_any)(problem, false, inputs, bias, records);
}

void kernels::recur_back(const Recurrence& problem, const View& records, const View& upstream,
                         const View& out) {
  HWY_DYNAMIC_DISPATCH(recur_any)(problem, true, records, upstream, out);
}

}  // namespace gradus::detail
#endif
