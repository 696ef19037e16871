// The process's one GPU, with the one stream in which all of its work is queued.
#pragma once

#include <cuda_runtime_api.h>

#include "base/error.hpp"
#include "base/view.hpp"

namespace gradus::detail::gpu {

// Fails unless `status` is success. `doing` completes "the GPU failed while".
void check(cudaError_t status, const char* doing);

struct Card {
  cudaStream_t stream;
  int architecture;  // such as 90
  int multiprocessors = 0;
};

// Fails, saying why, if there is none.
const Card& card();

cudaStream_t new_stream();
void wait_for_stream();

}  // namespace gradus::detail::gpu
