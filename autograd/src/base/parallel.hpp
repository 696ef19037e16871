// Splitting a loop among threads.
#pragma once

#include <algorithm>
#include <gradus/runtime.hpp>

#include "base/view.hpp"

namespace gradus::detail {

// The least work that pays for another thread, in units of one streamed element (about 0.15 ns).
inline constexpr Index work_per_thread = 32768;

constexpr Index divide_up(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index b) { return divide_up(a, b) * b; }

// While it is set, this thread runs all parts itself.
extern constinit thread_local bool works_alone;

using RunStage = void (*)(const void* context, int stage, int part);
void run_stages(int stages, int parts, RunStage run, const void* context);

// Calls `run(stage, part)` for each part, on as many threads if they are to be had. A stage starts
// when all parts of the one before are done.
template <class Run>
void run_stages(int stages, int parts, const Run& run) {
  const auto call = [](const void* context, int stage, int part) {
    (*static_cast<const Run*>(context))(stage, part);
  };
  run_stages(stages, parts, call, &run);
}

// The same with one stage.
template <class Run>
void run_parts(int parts, const Run& run) {
  run_stages(1, parts, [&run](int /*stage*/, int part) { run(part); });
}

// Calls `body(begin, end)` on ranges that cover [0, count) and start at multiples of `unit`. `work`
// is the cost of the whole loop. The ranges depend only on the arguments and the thread count.
template <class Body>
void parallel_for(Index count, Index unit, Index work, const Body& body) {
  if (work < 2 * work_per_thread || count <= unit) return body(Index{0}, count);
  const Index units = divide_up(count, unit);
  const Index parts = std::min({units, work / work_per_thread, Index{get_num_threads()}});
  const auto run = [&](Index part) {
    body(units * part / parts * unit, std::min(count, units * (part + 1) / parts * unit));
  };
  run_parts(static_cast<int>(parts), run);
}

}  // namespace gradus::detail
