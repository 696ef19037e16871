// A thread-safe counter that costs no atomic operation while the process has one thread.
#pragma once

#include <atomic>
#include <cstdint>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

namespace gradus::detail {

class Counter {
 public:
  constexpr explicit Counter(std::uint64_t start) : value_(start) {}

  [[nodiscard]] std::uint64_t get() const { return value_.load(std::memory_order_acquire); }

  // Both return the new value.
  std::uint64_t add(std::uint64_t amount) {
#if __has_include(<sys/single_threaded.h>)
    if (__libc_single_threaded != 0) {
      const std::uint64_t sum = value_.load(std::memory_order_relaxed) + amount;
      value_.store(sum, std::memory_order_relaxed);
      return sum;
    }
#endif
    return value_.fetch_add(amount, std::memory_order_acq_rel) + amount;
  }
  std::uint64_t subtract(std::uint64_t amount) { return add(-amount); }

  // Gives up a share and says whether it was the last. A sole owner has nobody to race with.
  bool drop(std::uint64_t share) { return get() == share || subtract(share) == 0; }

 private:
  std::atomic<std::uint64_t> value_;
};

}  // namespace gradus::detail
