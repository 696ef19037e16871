// Finds the GPU, and turns CUDA's codes into errors.
#include "kernels/cuda/runtime.hpp"

#include "kernels/cuda/gpu.hpp"

namespace gradus::detail {
namespace gpu {
namespace {

constexpr int oldest_architecture = 75;

Card open_card() {
  int driver = 0;
  int count = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) fail("cannot use cuda: no NVIDIA driver is installed");
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    fail("cannot use cuda: {}", cudaGetErrorString(status));
  }
  int major = 0;
  int minor = 0;
  check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0), "starting");
  check(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, 0), "starting");
  Card found{nullptr, 10 * major + minor};
  if (found.architecture < oldest_architecture) {
    fail("cannot use cuda: the GPU has compute capability {}.{}, and the least is 7.5", major,
         minor);
  }
  check(cudaDeviceGetAttribute(&found.multiprocessors, cudaDevAttrMultiProcessorCount, 0),
        "starting");
  found.stream = new_stream();
  return found;
}

}  // namespace

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next call would report it again
  fail("the GPU failed while {}: {}", doing, cudaGetErrorString(status));
}

const Card& card() {
  static const Card opened = open_card();
  return opened;
}

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "starting");
  return stream;
}

void wait_for_stream() { check(cudaStreamSynchronize(card().stream), "running earlier ops"); }

void Gpu::synchronize() { wait_for_stream(); }

}  // namespace gpu

kernels::Accelerator& kernels::accelerator() {
  static constinit gpu::Gpu the_gpu;
  gpu::card();
  return the_gpu;
}

}  // namespace gradus::detail
