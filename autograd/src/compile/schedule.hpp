// The fourth pass: kernels onto threads, with as few meetings between them as can be.
//
// A plan runs in phases. An even phase runs on the calling thread, where a kernel may start threads
// of its own. In an odd phase each thread of the team runs its list without waiting for the others.
// A kernel there is either split by rows, or belongs to one thread. A thread that computed some
// rows goes on to use them, so a batch passes forward and backward in a single phase.
#pragma once

#include <unordered_map>

#include "compile/fuse.hpp"

namespace gradus::detail {

// The rows [begin, end) of a kernel's result along `axis`; or all of it, if that is -1.
struct Share {
  static Share of(int axis, Index rows, int thread, int threads) {
    return {axis, rows * thread / threads, rows * (thread + 1) / threads};
  }

  int axis = -1;
  Index begin = 0, end = 0;
};

// One read of a buffer by a kernel.
struct Read {
  std::uint32_t kernel;
  ValueId buffer;
  bool by_rows;    // if the kernel is split, each thread reads just its own share of the buffer
  int owner = -1;  // the thread, if the read is of just the share that it would write
};

struct Slot {
  static constexpr int split = -1;
  static constexpr Index light = 4096;  // work that is not worth handing to another thread

  [[nodiscard]] bool is_on_team() const { return phase % 2 == 1; }

  std::uint32_t phase = 0;
  int thread = 0;  // or `split`
  int axis = -1;   // of the result, along which it can be split
  Index rows = 0;
  Index work = 0;             // as parallel_for counts it
  bool needs_caller = false;  // unless it is split: it is heavy, or runs a user's code
  std::vector<Read> reads;
};

// The instructions that must run on one given thread.
using Pins = std::unordered_map<ValueId, int>;

struct Schedule {
  Schedule(const Program& program, const Placement& placement, const Fusion& fusion, int team,
           const Pins& pins = {});

  // Whether `read`, by the later kernel, can follow the earlier one within one phase.
  [[nodiscard]] static bool stays_on_thread(const Slot& earlier, const Slot& later, bool by_rows);

  int threads = 1;
  std::vector<Slot> slots;           // by kernel
  std::vector<std::uint32_t> order;  // kernels, by phase
};

// How many threads, of so many at most, the kernels have enough work for.
int threads_for(const Program& program, const Fusion& fusion, int most_threads);

// The axis of input i that is cut when a kernel's result is cut along `axis`, or -1.
int operand_axis(const Program& program, const Kernel& kernel, ValueId id, std::size_t i, int axis);

}  // namespace gradus::detail
