// A cache of blocks over cudaMalloc, which is slow, and cudaFree, which waits for the GPU.
//
// A block can be handed out again at once, even while kernels that use it are still queued, because
// its next user's kernels join the same queue behind them.
#include <mutex>
#include <unordered_map>

#include "kernels/cuda/gpu.hpp"
#include "kernels/cuda/runtime.hpp"

namespace gradus::detail::gpu {
namespace {

constexpr std::size_t least_block = 512;

// Beyond this, size classes would waste too much of the card.
constexpr std::size_t finest_step = std::size_t{1} << 24;

class BlockCache {
 public:
  void* take(std::size_t bytes) {
    const std::lock_guard guard(lock_);
    std::vector<void*>& blocks = free_[bytes];
    void* block = nullptr;
    if (!blocks.empty()) {
      block = blocks.back();
      blocks.pop_back();
    } else if (!try_malloc(block, bytes)) {
      release_all();
      if (!try_malloc(block, bytes)) fail_for(bytes);
    }
    in_use_ += bytes;
    return block;
  }

  void give_back(void* block, std::size_t bytes) {
    const std::lock_guard guard(lock_);
    free_[bytes].push_back(block);
    in_use_ -= bytes;
  }

 private:
  static bool try_malloc(void*& block, std::size_t bytes) {
    const cudaError_t status = cudaMalloc(&block, bytes);
    if (status != cudaErrorMemoryAllocation) check(status, "allocating");
    return cudaGetLastError(), status == cudaSuccess;
  }

  void release_all() {
    wait_for_stream();
    for (auto& [bytes, blocks] : free_) {
      for (void* block : std::exchange(blocks, {})) check(cudaFree(block), "freeing memory");
    }
  }

  [[noreturn]] void fail_for(std::size_t bytes) const {
    std::size_t free = 0;
    std::size_t total = 0;
    cudaMemGetInfo(&free, &total);
    fail(
        "out of memory on cuda: cannot allocate {} MiB. Of the card's {} MiB, {} are free, and "
        "tensors and compiled plans hold {}",
        bytes >> 20U, total >> 20U, free >> 20U, in_use_ >> 20U);
  }

  std::mutex lock_;
  std::unordered_map<std::size_t, std::vector<void*>> free_;
  std::size_t in_use_ = 0;
};

}  // namespace

DeviceMemory Gpu::allocate(Index bytes) {
  // Never destroyed, because tensors may outlive main.
  static auto& cache = *new BlockCache;
  const auto wanted = std::max(static_cast<std::size_t>(bytes), least_block);
  const std::size_t size = std::min(pool::bytes_of(pool::class_of(wanted)),
                                    (wanted + finest_step - 1) / finest_step * finest_step);
  std::shared_ptr<void> block(cache.take(size),
                              [size](void* taken) { cache.give_back(taken, size); });
  auto* data = static_cast<std::byte*>(block.get());
  return {Storage(std::move(block), bytes), data};
}

}  // namespace gradus::detail::gpu
