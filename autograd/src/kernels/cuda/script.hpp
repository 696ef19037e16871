// A recorded script, with its kernels compiled and its memory planned.
#pragma once

#include <atomic>
#include <deque>

#include "kernels/cuda/stages.hpp"

namespace gradus::detail::gpu {

// One node of the graph: a wave, or a call to a library.
struct Pass {
  std::vector<Word> words;
  std::vector<const Job*> jobs;
  cudaKernel_t kernel = nullptr;  // of a wave
  Index blocks = 0;
  mutable std::atomic<double> microseconds = 0;  // of all profiled runs
};

struct PlannedScript final : Script {
  explicit PlannedScript(Notes recorded);

  [[nodiscard]] std::unique_ptr<ScriptRunner> runner() const override;
  [[nodiscard]] bool may_overwrite(std::size_t buffer) const override;
  [[nodiscard]] std::string describe(bool with_times) const override;
  void forget_times() const override;

  Notes notes;
  std::deque<Pass> passes;

  // By buffer: which of the caller's it is, if it is given, and else its place in the arena.
  std::vector<Index> homes;
  Index arena_bytes = 0;

  mutable std::atomic<std::int64_t> profiled_runs = 0;
};

}  // namespace gradus::detail::gpu
