// Per-thread free lists, so that a training step reuses the previous step's memory.
//
// Every block comes from malloc by itself. Any thread may therefore free any block, at any time.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <gradus/error.hpp>
#include <vector>

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size)
#define ASAN_UNPOISON_MEMORY_REGION(address, size)
#endif

namespace gradus::detail::pool {

// Block sizes go up by 16 bytes as far as 512, and then by four steps per doubling.
using SizeClass = std::uint8_t;

constexpr SizeClass class_of(std::size_t bytes) {
  if (bytes <= 512) return static_cast<SizeClass>((bytes + 15) / 16);
  const auto doublings = static_cast<std::size_t>(std::bit_width(bytes - 1)) - 10;
  return static_cast<SizeClass>(29 + 4 * doublings + ((bytes - 1) >> (doublings + 7)));
}

constexpr std::size_t bytes_of(SizeClass size) {
  if (size <= 32) return std::size_t{16} * size;
  return std::size_t{5U + (size - 33U) % 4} << (7 + (size - 33U) / 4);
}

static_assert(bytes_of(class_of(513)) == 640 && bytes_of(class_of(1024)) == 1024 &&
              bytes_of(class_of(1025)) == 1280);

struct FreeBlock {
  FreeBlock* next;
};

struct FreeList {
  FreeBlock* first = nullptr;
  // How many more blocks it accepts. A thread keeps no more than it has itself had in use, so one
  // that only drops other threads' tensors hoards nothing.
  std::size_t room = 0;
};

using FreeLists = std::array<FreeList, 256>;

// This thread's lists. Before it allocates and after it ends, they are empty and have no room.
extern constinit thread_local FreeLists* free_lists;

void* allocate_from_system(SizeClass size);
void return_to_system(void* block) noexcept;

class OutOfMemory : public Error {
 public:
  using Error::Error;
};

// A block aligned to 16 bytes. Throws OutOfMemory if there is none.
inline void* allocate(SizeClass size) {
  FreeList& list = (*free_lists)[size];
  FreeBlock* block = list.first;
  if (block == nullptr) return allocate_from_system(size);
  ASAN_UNPOISON_MEMORY_REGION(block, bytes_of(size));
  list.first = block->next;
  ++list.room;
  return block;
}

inline void deallocate(void* block, SizeClass size) noexcept {
  FreeList& list = (*free_lists)[size];
  if (list.room == 0) return return_to_system(block);
  --list.room;
  list.first = new (block) FreeBlock{list.first};
  ASAN_POISON_MEMORY_REGION(list.first + 1, bytes_of(size) - sizeof(FreeBlock));
}

template <class T>
struct Allocator {
  using value_type = T;

  Allocator() = default;
  template <class Other>
  Allocator(const Allocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(pool::allocate(size_for(count))); }
  void deallocate(T* block, std::size_t count) {
    pool::deallocate(static_cast<void*>(block), size_for(count));
  }
  bool operator==(const Allocator&) const = default;

 private:
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may well be a pointer
  static SizeClass size_for(std::size_t count) { return class_of(count * sizeof(T)); }
};

template <class T>
using Vector = std::vector<T, Allocator<T>>;

}  // namespace gradus::detail::pool
