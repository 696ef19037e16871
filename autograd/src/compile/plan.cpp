// Runs the passes, and makes the tasks.
#include "compile/plan.hpp"

#include "base/parallel.hpp"
#include "compile/partial_sums.hpp"
#include "compile/simplify.hpp"
#include "kernels/tiles.hpp"

namespace gradus::detail {
namespace {

std::unique_ptr<Task> make_task(const Lowering& from, const Kernel& kernel, Share share) {
  if (kernel.kind == Kernel::scalars) return scalar_task(from, kernel);
  return kernel.kind == Kernel::tiles ? tile_task(from, kernel, share)
                                      : op_task(from, kernel, share);
}

// Starting the team costs much more than a meeting, so it stays for as long as it has work ahead.
void gather_teams(std::vector<Phase>& phases) {
  const auto is_worth_team = [](const Phase& phase) {
    return phase.tasks.size() > 1 && phase.work >= work_per_thread / 2;
  };
  for (auto first = std::ranges::find_if(phases, is_worth_team); first != phases.end();) {
    auto end = std::ranges::find_if(first, phases.end(), &Phase::needs_caller);
    while (!is_worth_team(end[-1])) --end;
    first->team_stays = static_cast<int>(end - first);
    first = std::find_if(end, phases.end(), is_worth_team);
  }
}

}  // namespace

Plan::Plan(const Program& recorded, int most_threads)
    : program(simplify(recorded)),
      placement(program),
      fusion(program, placement),
      schedule(program, placement, fusion, threads_for(program, fusion, most_threads)) {
  if (const Pins pins = make_partial_sums(program, placement, fusion, schedule); !pins.empty()) {
    placement = Placement(program);
    fusion = Fusion(program, placement);
    schedule = Schedule(program, placement, fusion, schedule.threads, pins);
  }
  memory = Memory(program, placement, fusion, schedule);
  script = device_script(program, placement);
  nanoseconds = std::vector<std::atomic<std::int64_t>>(fusion.kernels.size());

  const int threads = schedule.threads;
  std::uint32_t current = no_value;
  for (const std::uint32_t kernel : schedule.order) {
    const Slot& slot = schedule.slots[kernel];
    if (std::exchange(current, slot.phase) != slot.phase) {
      phases.emplace_back().tasks.resize(slot.is_on_team() ? threads : 1);
    }
    phases.back().work += slot.work;
    phases.back().needs_caller =
        phases.back().needs_caller || (slot.needs_caller && !slot.is_on_team());

    for (int thread = 0; thread < threads; ++thread) {
      if (slot.thread != thread && slot.thread != Slot::split) continue;
      const Share rows = Share::of(slot.axis, slot.rows, thread, threads);
      auto task = make_task({program, placement, fusion}, fusion.kernels[kernel],
                            slot.thread == thread ? Share() : rows);
      task->kernel = kernel;
      scratch_bytes =
          std::max(scratch_bytes, round_up(task->scratch_bytes, kernels::widest_vector));
      phases.back().tasks[thread].push_back(std::move(task));
    }
  }
  gather_teams(phases);
  for (ValueId id = 0; id < program.code.size(); ++id) {
    const Origin origin = program.code[id].origin;
    if (origin != Origin::computed && origin != Origin::constant) entries.push_back(id);
  }
}

}  // namespace gradus::detail
