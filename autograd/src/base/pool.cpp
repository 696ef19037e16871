// The pool's slow paths: growing, and giving memory back.
#include "base/pool.hpp"

#include <cstdlib>
#include <memory>
#include <utility>

#include "base/error.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace gradus::detail::pool {
namespace {

// A thread whose lists could come to hold more than this starts afresh, which sheds the sizes that
// it no longer uses.
constexpr std::size_t most_bytes = std::size_t{1} << 29;

// A long graph, once dropped, leaves at most this many nodes of one size behind.
constexpr std::size_t most_blocks = std::size_t{1} << 17;

constinit FreeLists no_lists{};
constinit thread_local bool thread_has_ended = false;

struct ThreadPool {
  ThreadPool() { free_lists = &lists; }
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool() {
    clear();
    free_lists = &no_lists;
    thread_has_ended = true;
  }

  void clear() {
    for (FreeList& list : lists) {
      while (list.first != nullptr) std::free(std::exchange(list.first, list.first->next));
      list.room = 0;
    }
    places = {};
    bytes = 0;
  }

  void make_room(SizeClass size) {
    if (places[size] == most_blocks || bytes_of(size) > most_bytes / 2) return;
    if (bytes + bytes_of(size) > most_bytes) clear();
    bytes += bytes_of(size);
    ++places[size];
    ++lists[size].room;
  }

  FreeLists lists{};
  std::array<std::size_t, std::tuple_size_v<FreeLists>> places{};
  std::size_t bytes = 0;
};

// Large pages make the first touch of a block cheaper, and spread it evenly over the caches.
void ask_for_large_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t bytes) {
#ifdef __linux__
  constexpr std::size_t large_page = std::size_t{2} << 20;
  if (std::align(large_page, large_page, block, bytes) != nullptr)
    madvise(block, bytes / large_page * large_page, MADV_HUGEPAGE);
#endif
}

}  // namespace

constinit thread_local FreeLists* free_lists = &no_lists;

void* allocate_from_system(SizeClass size) {
  void* block = std::malloc(bytes_of(size));
  if (!thread_has_ended) {
    // On the heap, because a library that is loaded late gets little thread-local storage.
    thread_local const auto pool = std::make_unique<ThreadPool>();
    if (block == nullptr) {
      pool->clear();
      block = std::malloc(bytes_of(size));
    }
    if (block != nullptr) pool->make_room(size);
  }
  if (block == nullptr)
    throw OutOfMemory(
        with_call_site(fmt::format("out of memory: cannot allocate {} bytes", bytes_of(size))));
  ask_for_large_pages(block, bytes_of(size));
  return block;
}

void return_to_system(void* block) noexcept { std::free(block); }

}  // namespace gradus::detail::pool
