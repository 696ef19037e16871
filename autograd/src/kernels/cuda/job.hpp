// A job is one op's work on the GPU: some lines of CUDA C++, or a call to a library. Eager code
// runs each as a kernel of its own, and a script packs many into one.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/parallel.hpp"
#include "kernels/cuda/runtime.hpp"

namespace gradus::detail::gpu {

inline constexpr Index block_threads = 256;

// How a job's result, seen as a matrix, is shared among blocks.
struct Partition {
  Index rows = 1, columns = 1;
  Index span = block_threads;  // the elements of one block
  Index width = 0;  // of the rectangle that they form; 0 if they simply follow one another

  [[nodiscard]] Index count() const { return rows * columns; }
  [[nodiscard]] bool is_by_rows() const { return width == 0 && span % columns == 0; }
  [[nodiscard]] Index blocks() const {
    return width == 0 ? divide_up(count(), span)
                      : divide_up(rows, span / width) * divide_up(columns, width);
  }

  bool operator==(const Partition&) const = default;
};

// Jobs that share out a small batch by rows all do so alike, so that one can follow another within
// a block. That makes about one block for each multiprocessor of a large card.
constexpr Index rows_per_block(Index rows) { return divide_up(rows, 128); }

// One argument of a kernel. In eager code, each is plain bits.
struct Word {
  enum Kind : std::uint8_t {
    bits,
    address,  // a ScriptAddress on the device
    number,   // a ScriptAddress on the CPU, whose element is passed
    key,      // the position of a random draw's key
    verdict,  // the position of a check, whose outcome goes straight to the CPU's memory
    fault,    // the script's flag for a failed check
  } kind;
  std::uint64_t value = 0;
  Index bytes = 8;
};

// What a job reads or writes of one of a script's buffers. All sizes are in bytes.
struct Touch {
  std::size_t buffer;
  Index begin, end;
  bool writes;
  Index element = 0;  // if the job's element i touches only element i from `begin` on, its size
  Index pitch = 0;    // if its row r touches only row r of the buffer, the distance between those
  Index row = 0,
        row_pitch = 0;  // the length and the distance of the view's rows, if it has several
};

// Queues its work in the stream, given the addresses of the job's words.
using LibraryCall = std::function<void(std::span<const std::uint64_t>, cudaStream_t)>;

struct Job {
  Partition partition;
  std::vector<Word> words;
  std::vector<Touch> touches;

  // It may use the words `w`, the block's `tile`, `batch` and the shared memory `scratch`.
  std::string code;
  std::string count;   // of the partition, as code
  const char* header;  // in device/
  Index scratch_bytes = 0;
  bool is_huge = false;  // its positions need 64 bits

  // It suits any partition, and reads all of an element's inputs before it writes.
  bool is_elementwise = false;
  Index most_batch = 1;  // how many elements' inputs a thread can hold

  LibraryCall library;      // if there is one, it has no code
  Index multiply_adds = 0;  // of that call
  bool needs_alignment = false;

  std::string label;
  bool is_check = false;
  bool is_guarded = false;  // it must not run if a check has failed
};

}  // namespace gradus::detail::gpu
