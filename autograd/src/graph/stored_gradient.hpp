// The gradient that a node keeps between sweeps.
#pragma once

#include <array>
#include <atomic>
#include <gradus/tensor.hpp>
#include <mutex>

namespace gradus::detail {

// For a batch of one, a weight's gradient is a column times a row. A compiled step keeps just those
// two, since storing their product would cost more than the rest of the step.
class StoredGradient {
 public:
  [[nodiscard]] bool exists() const { return exists_.load(std::memory_order_acquire); }

  // The rest need `lock` to be held.

  // Undefined if there is none.
  const Tensor& get() {
    if (factors_[0].defined()) multiply_out();
    return whole_;
  }

  // The same, but undefined also if it would have to be computed.
  [[nodiscard]] const Tensor& peek() const { return whole_; }

  void set(Tensor gradient) {
    factors_ = {};
    whole_ = std::move(gradient);
    exists_.store(whole_.defined(), std::memory_order_release);
  }

  // Both are dense, and on the CPU.
  void set_product(Tensor column, Tensor row) {
    whole_ = {};
    factors_ = {std::move(column), std::move(row)};
    exists_.store(true, std::memory_order_release);
  }

  std::mutex lock;

 private:
  void multiply_out();

  Tensor whole_;
  std::array<Tensor, 2> factors_;
  std::atomic<bool> exists_ = false;
};

}  // namespace gradus::detail
