// Runs the passes, and makes the tasks.
#include "compile/plan.hpp"

#include "base/parallel.hpp"
#include "compile/simplify.hpp"
#include "kernels/tiles.hpp"

namespace gradus::detail {
namespace {

std::unique_ptr<Task> make_task(const Lowering& from, const Kernel& kernel, Share share) {
  if (kernel.kind == Kernel::scalars) return scalar_task(from, kernel);
  return kernel.kind == Kernel::tiles ? tile_task(from, kernel, share)
                                      : op_task(from, kernel, share);
}

}  // namespace

Plan::Plan(const Program& recorded, int most_threads)
    : program(simplify(recorded)),
      placement(program),
      fusion(program, placement),
      schedule(program, placement, fusion, most_threads),
      memory(program, placement, fusion, schedule),
      script(device_script(program, placement)),
      nanoseconds(fusion.kernels.size()) {
  const int threads = schedule.threads;
  std::uint32_t current = no_value;
  Index work = 0;
  for (const std::uint32_t kernel : schedule.order) {
    const Slot& slot = schedule.slots[kernel];
    if (std::exchange(current, slot.phase) != slot.phase) {
      phases.emplace_back().tasks.resize(slot.is_on_team() ? threads : 1);
      work = 0;
    }
    work += slot.work;
    phases.back().is_worth_threads = slot.is_on_team() && work >= work_per_thread / 2;

    for (int thread = 0; thread < threads; ++thread) {
      if (slot.thread != thread && slot.thread != Slot::split) continue;
      const Share rows{slot.axis, slot.rows * thread / threads, slot.rows * (thread + 1) / threads};
      auto task = make_task({program, placement, fusion}, fusion.kernels[kernel],
                            slot.thread == thread ? Share() : rows);
      task->kernel = kernel;
      scratch_bytes =
          std::max(scratch_bytes, round_up(task->scratch_bytes, kernels::widest_vector));
      phases.back().tasks[thread].push_back(std::move(task));
    }
  }
  for (ValueId id = 0; id < program.code.size(); ++id) {
    const Origin origin = program.code[id].origin;
    if (origin != Origin::computed && origin != Origin::constant) entries.push_back(id);
  }
}

}  // namespace gradus::detail
