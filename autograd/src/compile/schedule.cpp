// Gives each kernel, in order, the earliest phase in which its inputs are there.
#include "compile/schedule.hpp"

#include <numeric>

#include "base/parallel.hpp"
#include "kernels/gemm.hpp"

namespace gradus::detail {
namespace {

constexpr Index heavy = 4 * work_per_thread;  // worth threads of its own
constexpr Index least_product_rows = 8;  // for each thread, which reads all of the other factor

int first_long_axis(Sizes dims) {
  const auto axis = std::ranges::find_if(dims, [](Index size) { return size > 1; });
  return axis == dims.end() ? -1 : static_cast<int>(axis - dims.begin());
}

bool is_product(const Program& program, const Kernel& kernel) {
  return kernel.kind == Kernel::single &&
         program.code[kernel.members[0]].op->family == Family::bilinear;
}

int splittable_axis(const Program& program, const Kernel& kernel) {
  const Instruction& first = program.code[kernel.members[0]];
  const int axis = checked_count(first.shape) == 0 ? -1 : first_long_axis(first.shape);
  if (kernel.kind == Kernel::tiles) return axis;
  if (is_product(program, kernel)) return first.shape.rank() == 2 ? axis : -1;
  const bool reduces_within_rows =
      std::string_view(first.op->attribute_kinds) == "mm" && !has_axis(first.attributes[0], 0);
  return axis == 0 && (first.op->by_rows || reduces_within_rows) ? 0 : -1;
}

Index work_of(const Program& program, const Fusion& fusion, const Kernel& kernel) {
  const Instruction& first = program.code[kernel.members[0]];
  const Index count = checked_count(first.shape);
  Index work = 0;
  if (kernel.kind != Kernel::single) {
    for (const ValueId member : kernel.members) work += count * fusion.forms[member].cost;
    return work;
  }
  for (const ValueId input : first.inputs) work += checked_count(program.code[input].shape);
  const bool is_involved = first.op->checks_values || first.op->family == Family::fused ||
                           first.op->family == Family::general;
  if (!is_product(program, kernel)) return (work + count) * (is_involved ? 8 : 1);
  const Index depth = program.code[first.inputs[0]].shape[-1 - first.attributes[0]];
  return std::max(count * depth / kernels::multiply_adds_per_unit, (work + count) / 2);
}

// The thread whose share of the buffer is exactly `operand`, or -1.
int owner_of(const Placed& operand, const Placement& placement, const Slot& writer, int threads) {
  if (writer.rows < threads || !operand.view().dense) return -1;
  const Index row = placement[operand.buffer].view().count / writer.rows;
  for (int thread = 0; thread < threads; ++thread) {
    const Share share = Share::of(writer.axis, writer.rows, thread, threads);
    if (operand.layout.offset == share.begin * row &&
        operand.view().count == (share.end - share.begin) * row) {
      return thread;
    }
  }
  return -1;
}

Slot describe_kernel(const Program& program, const Placement& placement, const Fusion& fusion,
                     const Schedule& schedule, std::uint32_t position) {
  const Kernel& kernel = fusion.kernels[position];
  Slot slot;
  slot.work = work_of(program, fusion, kernel);
  slot.needs_caller = slot.work >= heavy || program.code[kernel.members[0]].op->calls_user;
  slot.axis = splittable_axis(program, kernel);
  slot.rows = slot.axis < 0 ? 0 : program.code[kernel.members[0]].shape[slot.axis];
  for (const ValueId member : kernel.members) {
    for (std::size_t i = 0; i < program.code[member].inputs.size(); ++i) {
      const Placed operand = operand_of(program, placement, member, i);
      const std::uint32_t writer = fusion.kernel_of[operand.buffer];
      if (writer == position) continue;
      const int axis = slot.axis < 0 ? -1 : operand_axis(program, kernel, member, i, slot.axis);
      // A thread's share is one stretch of the buffer if the cut axis is the outermost in memory.
      Placed cut_first = operand;
      if (axis > 0) cut_first.layout.swap_axes(0, axis);
      slot.reads.push_back({position, operand.buffer, axis >= 0 && placement.is_whole(cut_first)});
      if (writer != no_value && schedule.threads > 1)
        slot.reads.back().owner = owner_of(placement[program.code[member].inputs[i]], placement,
                                           schedule.slots[writer], schedule.threads);
    }
  }
  return slot;
}

class Scheduler {
 public:
  Scheduler(const Program& program, const Fusion& fusion, Schedule& schedule)
      : program_(program), fusion_(fusion), schedule_(schedule) {}

  // A leaf can be written in place only once no kernel can fail any more, on any thread. So the
  // writes at the end of a step wait for all the kernels that may.
  void place_all(const Placement& placement, const Pins& pins) {
    std::vector<bool> writes_leaf(fusion_.kernels.size());
    for (const Output& output : program_.outputs) {
      if (output.kind != Output::leaf) continue;
      const std::uint32_t writer = fusion_.kernel_of[placement[output.value].buffer];
      if (writer != no_value) writes_leaf[writer] = true;
    }
    auto risks_left = std::ranges::count_if(fusion_.kernels, &Kernel::may_fail);
    std::uint32_t first_safe_phase = 0;
    for (std::uint32_t position = 0; position < fusion_.kernels.size(); ++position) {
      const Kernel& kernel = fusion_.kernels[position];
      const Slot& slot = schedule_.slots[position];
      const bool waits = risks_left == 0 && writes_leaf[position] && kernel.kind == Kernel::tiles;
      first_phase_ = waits ? first_safe_phase : 0;
      place(position, pins);
      if (!kernel.may_fail()) continue;
      --risks_left;
      first_safe_phase = std::max(first_safe_phase, slot.phase + (slot.is_on_team() ? 1 : 0));
    }
  }

 private:
  void place(std::uint32_t position, const Pins& pins) {
    Slot& slot = schedule_.slots[position];
    const Kernel& kernel = fusion_.kernels[position];
    if (const auto pin = pins.find(kernel.members[0]); pin != pins.end())
      return assign(slot, earliest(slot, pin->second, true), pin->second);
    const bool is_thin_product = is_product(program_, kernel) && slot.axis == 0 &&
                                 slot.rows < least_product_rows * schedule_.threads;
    // A heavy kernel with few rows finds a better way to share itself out.
    const bool has_few_rows = is_thin_product || slot.rows < Index{4} * schedule_.threads;
    const bool can_split = slot.rows >= schedule_.threads && (slot.work < heavy || !has_few_rows);

    const std::uint32_t alone = earliest(slot, 0, false);
    const std::uint32_t split = can_split ? earliest(slot, Slot::split, true) : no_value;
    int thread = next_thread_;
    for (const Read& read : slot.reads) {
      const Slot* writer = writer_of(read);
      if (writer != nullptr && writer->is_on_team() && writer->thread != Slot::split)
        thread = writer->thread;
    }
    const std::uint32_t owned = slot.needs_caller ? no_value : earliest(slot, thread, true);

    if (can_split && (slot.work >= Slot::light || split < std::min(alone, owned))) {
      assign(slot, split, Slot::split);
    } else if (owned < alone || (!slot.needs_caller && slot.work >= Slot::light && alone > 0)) {
      assign(slot, owned, thread);
      next_thread_ = (thread + 1) % schedule_.threads;
    } else {
      assign(slot, alone, 0);
    }
  }

  static void assign(Slot& slot, std::uint32_t phase, int thread) {
    slot.phase = phase;
    slot.thread = thread;
  }

  [[nodiscard]] const Slot* writer_of(const Read& read) const {
    const std::uint32_t kernel = fusion_.kernel_of[read.buffer];
    return kernel != no_value ? &schedule_.slots[kernel] : nullptr;
  }

  std::uint32_t earliest(Slot& slot, int thread, bool on_team) const {
    assign(slot, on_team ? 1 : 0, thread);
    std::uint32_t phase = first_phase_;
    for (const Read& read : slot.reads) {
      const Slot* writer = writer_of(read);
      if (writer == nullptr) continue;
      const bool stays =
          (on_team && writer->thread == Slot::split && read.owner >= 0 && read.owner == thread) ||
          Schedule::stays_on_thread(*writer, slot, read.by_rows);
      phase = std::max(phase, writer->phase + (stays ? 0 : 1));
    }
    return phase + (phase % 2 == slot.phase ? 0 : 1);
  }

  const Program& program_;
  const Fusion& fusion_;
  Schedule& schedule_;
  int next_thread_ = 0;
  std::uint32_t first_phase_ = 0;  // for the kernel that is being placed
};

}  // namespace

int operand_axis(const Program& program, const Kernel& kernel, ValueId id, std::size_t i,
                 int axis) {
  if (is_product(program, kernel))
    return axis == 0 ? (i == 0 ? 0 : -1) : i == 1 ? 1 : i == 2 ? 0 : -1;
  if (kernel.kind == Kernel::single) return 0;
  const Instruction& instruction = program.code[id];
  if (instruction.op->family == Family::bilinear) {
    const int rank = instruction.shape.rank();
    return rank == 2 && axis == static_cast<int>(i) ? axis : -1;
  }
  const Shape& shape = program.code[instruction.inputs[i]].shape;
  const int own = axis - (instruction.shape.rank() - shape.rank());
  return own >= 0 && shape[own] > 1 ? own : -1;
}

bool Schedule::stays_on_thread(const Slot& earlier, const Slot& later, bool by_rows) {
  if (earlier.is_on_team() != later.is_on_team() || earlier.thread != later.thread) return false;
  return later.thread != Slot::split || (by_rows && earlier.rows == later.rows);
}

int threads_for(const Program& program, const Fusion& fusion, int most_threads) {
  Index work = 0;
  for (const Kernel& kernel : fusion.kernels) {
    if (const Index own = work_of(program, fusion, kernel); own >= Slot::light) work += own;
  }
  return static_cast<int>(std::clamp<Index>(work / (2 * work_per_thread), 1, most_threads));
}

Schedule::Schedule(const Program& program, const Placement& placement, const Fusion& fusion,
                   int team, const Pins& pins)
    : threads(team), order(fusion.kernels.size()) {
  for (std::uint32_t kernel = 0; kernel < order.size(); ++kernel)
    slots.push_back(describe_kernel(program, placement, fusion, *this, kernel));
  if (threads > 1) Scheduler(program, fusion, *this).place_all(placement, pins);

  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t kernel) { return slots[kernel].phase; });
}

}  // namespace gradus::detail
