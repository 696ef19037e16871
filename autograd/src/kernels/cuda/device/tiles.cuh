// How a block of threads finds its share of a job's elements. The kernel's source has defined `I`,
// the type of a position, `threads`, the size of a block, and `spare_registers`, how many a thread
// can fill with loads.
#pragma once

#include "base/convert.hpp"
#include "base/random_bits.hpp"

namespace gradus::detail {

using Word = std::uint64_t;

template <int count>
struct Words {
  Word at[count];
};

template <class T>
T unpack(Word word) {
  T value;
  memcpy(&value, &word, sizeof value);
  return value;
}

template <class T>
T* global(Word word) {
  void* pointer = reinterpret_cast<void*>(word);
  __builtin_assume(__isGlobal(pointer));
  return static_cast<T*>(pointer);
}

inline I least(I a, I b) { return a < b ? a : b; }

// A kernel may start before the one ahead of it has ended, which hides the cost of starting it.
inline void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;\ngriddepcontrol.launch_dependents;" ::: "memory");
#endif
}

// Keeps the compiler from moving loads down to their first uses, where each would be waited for.
inline void loads_are_started() { __syncwarp(); }

// `size` neighbouring elements out of `count`.
struct Range {
  I block, size, count;

  // The position of the block's element `e`, or -1 if it has no such element.
  I at(I e) const { return e < size && block * size + e < count ? block * size + e : -1; }
};

// A part of a matrix.
struct Rectangle {
  Rectangle(I block, I all_rows, I all_columns, I own_rows, I own_columns)
      : rows(all_rows), columns(all_columns), width(own_columns), size(own_rows * own_columns) {
    const I across = (columns + width - 1) / width;
    top = static_cast<unsigned>(block) / across * own_rows;
    left = static_cast<unsigned>(block) % across * width;
  }

  I at(I e) const {
    const I r = top + e / width;
    const I c = left + e % width;
    return e < size && r < rows && c < columns ? r * columns + c : -1;
  }

  // The matrix's row or column for one of the tile's, or its last.
  I row(I own) const { return least(top + own, rows - 1); }
  I column(I own) const { return least(left + own, columns - 1); }

  I rows, columns, width, size, top, left;
};

// Calls `body(i)` for each element of the tile.
void for_each(const auto& tile, auto body) {
#pragma unroll 1
  for (I e = threadIdx.x; e < tile.size; e += threads) {
    if (const I i = tile.at(e); i >= 0) body(i);
  }
}

// The same as `finish(i, load(i))`, but a thread waits for `batch` loads at once.
template <int batch>
void map(const auto& tile, auto load, auto finish) {
#pragma unroll 1
  for (I e = threadIdx.x; e < tile.size; e += batch * threads) {
    decltype(load(0)) loaded[batch];
#pragma unroll
    for (int j = 0; j < batch; ++j) {
      if (const I i = tile.at(e + j * threads); i >= 0) loaded[j] = load(i);
    }
#pragma unroll
    for (int j = 0; j < batch; ++j) {
      if (const I i = tile.at(e + j * threads); i >= 0) finish(i, loaded[j]);
    }
  }
}

}  // namespace gradus::detail
