// Picks the SIMD target and the thread count for one part of a test.
#pragma once

#include <gradus/runtime.hpp>
#include <string>
#include <string_view>

namespace gradus::test {

/// While it is alive, kernels use `target` and up to `threads` threads.
class KernelChoice {
 public:
  explicit KernelChoice(std::string_view target, int threads = get_num_threads()) {
    set_simd_target(target);
    set_num_threads(threads);
  }
  ~KernelChoice() {
    set_simd_target(outer_target_);
    set_num_threads(outer_threads_);
  }
  KernelChoice(const KernelChoice&) = delete;
  KernelChoice& operator=(const KernelChoice&) = delete;

 private:
  std::string outer_target_ = simd_target();
  int outer_threads_ = get_num_threads();
};

}  // namespace gradus::test
