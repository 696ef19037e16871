// A wave is one kernel, made of jobs. They come in chains: a block runs the jobs of one chain in
// order, on its own share of each, and needs nothing from any other block.
#pragma once

#include "kernels/cuda/job.hpp"

namespace gradus::detail::gpu {

struct Wave {
  [[nodiscard]] Index blocks() const;

  // Those of each job in turn, and then the fault flag.
  [[nodiscard]] std::vector<Word> words() const;

  [[nodiscard]] std::string source() const;

  std::vector<std::vector<const Job*>> chains;
};

struct Launch {
  cudaKernel_t kernel;
  Index blocks;
  std::span<const std::uint64_t> words;
};

// If it `starts_early`, it may get ready while the wave before it still runs.
void launch(const Launch& wave, cudaStream_t stream, bool starts_early);

// Gives new words to a wave in a graph.
void update(const Launch& wave, cudaGraphExec_t graph, cudaGraphNode_t node);

}  // namespace gradus::detail::gpu
