// A program after all of its passes: lists of tasks, by phase and by thread.
#pragma once

#include <atomic>

#include "compile/device_script.hpp"
#include "compile/task.hpp"

namespace gradus::detail {

struct Phase {
  std::vector<std::vector<std::unique_ptr<Task>>> tasks;  // by thread
  Index work = 0;
  bool needs_caller = false;  // it runs a user's code, or starts threads of its own

  // If the team starts here: for how many phases it stays together. Otherwise 0.
  int team_stays = 0;
};

struct Plan {
  Plan(const Program& recorded, int most_threads);

  Program program;
  Placement placement;
  Fusion fusion;
  Schedule schedule;
  Memory memory;
  std::unique_ptr<kernels::Script> script;  // for a device, after the phases; or null
  std::vector<Phase> phases;
  Index scratch_bytes = 0;       // for each thread
  std::vector<ValueId> entries;  // the values that each call brings

  // While profiling: the calls so far, and by kernel the nanoseconds, added over the threads.
  mutable std::atomic<std::int64_t> profiled_calls = 0;
  mutable std::vector<std::atomic<std::int64_t>> nanoseconds;
};

}  // namespace gradus::detail
