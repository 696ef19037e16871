// Packs a script's jobs into as few kernels as their dependences allow.
#pragma once

#include "kernels/cuda/queue.hpp"
#include "kernels/cuda/wave.hpp"

namespace gradus::detail::gpu {

// One touch of a buffer, by the job at this position in its script.
struct Use {
  std::size_t job;
  Touch touch;
};

// A wave, which may be empty, and then some calls to libraries.
struct Stage {
  Wave wave;
  std::vector<const Job*> calls;
};

// It may give an elementwise job the partition of the job that it follows.
std::vector<Stage> make_stages(std::span<Job> jobs, std::span<const Buffer> buffers);

}  // namespace gradus::detail::gpu
