// A buffer takes the place of one of its size that is no longer read.
#include "compile/memory.hpp"

#include <functional>
#include <map>

#include "base/parallel.hpp"
#include "kernels/tiles.hpp"

namespace gradus::detail {
namespace {

class Readers {
 public:
  Readers(const Program& program, const Schedule& schedule)
      : schedule_(schedule), turn_(schedule.order.size()), reads_(program.code.size()) {
    for (std::uint32_t turn = 0; turn < schedule.order.size(); ++turn) {
      const std::uint32_t kernel = schedule.order[turn];
      turn_[kernel] = turn;
      for (const Read& read : schedule.slots[kernel].reads) reads_[read.buffer].push_back(read);
    }
  }

  [[nodiscard]] const std::vector<Read>& of(ValueId buffer) const { return reads_[buffer]; }

  // Whether `use` is over, wherever it could meet what `kernel` writes, when that starts.
  [[nodiscard]] bool is_over(Read use, std::uint32_t kernel) const {
    const Slot& earlier = schedule_.slots[use.kernel];
    const Slot& later = schedule_.slots[kernel];
    if (earlier.phase != later.phase) return earlier.phase < later.phase;
    return turn_[use.kernel] < turn_[kernel] &&
           Schedule::stays_on_thread(earlier, later, use.by_rows);
  }

  // Whether the `earlier` kernel is over on every thread when `kernel` starts.
  [[nodiscard]] bool is_over_everywhere(std::uint32_t earlier, std::uint32_t kernel) const {
    const Slot& slot = schedule_.slots[earlier];
    return turn_[earlier] < turn_[kernel] &&
           (!slot.is_on_team() || slot.phase != schedule_.slots[kernel].phase);
  }

 private:
  const Schedule& schedule_;
  std::vector<std::uint32_t> turn_;
  std::vector<std::vector<Read>> reads_;
};

// Within a kernel of tiles, the old value may be read only element for element, and only up to the
// member that gives the new one.
bool is_read_in_step(const Program& program, const Placement& placement, const Kernel& kernel,
                     ValueId old_value, ValueId new_value) {
  for (const ValueId member : kernel.members) {
    const Instruction& instruction = program.code[member];
    for (const ValueId input : instruction.inputs) {
      if (placement[input].buffer != old_value) continue;
      const bool is_in_step = kernel.kind == Kernel::tiles && member <= new_value &&
                              instruction.op->family != Family::bilinear &&
                              placement.is_whole(placement[input]) &&
                              program.code[input].shape == instruction.shape;
      if (!is_in_step) return false;
    }
  }
  return true;
}

void find_overwrites(const Program& program, const Placement& placement, const Fusion& fusion,
                     const Schedule& schedule, const Readers& uses, Memory& memory) {
  std::map<std::pair<Origin, std::uint32_t>, ValueId> entries;
  for (ValueId id = 0; id < program.code.size(); ++id) {
    const Instruction& instruction = program.code[id];
    if (instruction.origin == Origin::leaf || instruction.origin == Origin::gradient) {
      entries[{instruction.origin, instruction.index}] = id;
    }
  }
  const auto last_kernel = [&](const auto& is_wanted) {
    std::optional<std::uint32_t> last;
    for (const std::uint32_t kernel : schedule.order) {
      if (is_wanted(fusion.kernels[kernel])) last = kernel;
    }
    return last;
  };
  const auto last_risk = last_kernel(std::mem_fn(&Kernel::may_fail));
  const auto last_check = last_kernel(
      [&](const Kernel& kernel) { return program.code[kernel.members[0]].op->checks_values; });

  const bool uses_device = program.uses_device();
  for (const Output& output : program.outputs) {
    memory.overwrites.push_back(false);
    memory.is_discarded.push_back(false);
    if (!output.replaces_tensor() || output.value == no_value) continue;
    // A device's script sees to its own outputs. It runs last, and may still fail.
    memory.overwrites.back() = program.code[output.value].device != cpu;
    if (uses_device) continue;
    const ValueId buffer = placement[output.value].buffer;
    const std::uint32_t writer = fusion.kernel_of[buffer];
    const auto old =
        entries.find({output.kind == Output::leaf ? Origin::leaf : Origin::gradient, output.index});
    memory.is_discarded.back() =
        output.kind == Output::gradient && (old == entries.end() || uses.of(old->second).empty());
    const auto last = memory.is_discarded.back() ? last_check : last_risk;
    if (last && !uses.is_over_everywhere(*last, writer)) continue;
    memory.overwrites.back() =
        old == entries.end() ||
        (is_read_in_step(program, placement, fusion.kernels[writer], old->second, buffer) &&
         std::ranges::all_of(uses.of(old->second), [&](Read use) {
           return use.kernel == writer || uses.is_over(use, writer);
         }));
  }
}

class Arena {
 public:
  Arena(const Placement& placement, const Schedule& schedule, const Readers& uses, Memory& memory)
      : placement_(placement), schedule_(schedule), uses_(uses), memory_(memory) {}

  void enter(std::uint32_t phase) {
    if (std::exchange(phase_, phase) == phase) return;
    for (const auto& [key, offsets] : std::exchange(free_in_phase_, {})) {
      std::ranges::copy(offsets, std::back_inserter(free_[padded(key.first)]));
    }
  }

  void allocate(ValueId buffer, std::uint32_t kernel) {
    const Index bytes = placement_[buffer].view().bytes();
    for (std::vector<Index>* list :
         {&free_in_phase_[{bytes, sharing_of({kernel, buffer, true}, kernel)}],
          &free_[padded(bytes)]}) {
      if (list->empty()) continue;
      memory_.offsets[buffer] = list->back();
      return list->pop_back();
    }
    memory_.offsets[buffer] =
        std::exchange(memory_.arena_bytes, memory_.arena_bytes + padded(bytes));
  }

  // Until its phase ends, other threads may still be using the buffer. Only a kernel that shares
  // out memory in the same way as all those uses can take it before then.
  void release(ValueId buffer, std::uint32_t writer, std::uint32_t kernel) {
    const Slot& slot = schedule_.slots[kernel];
    const Index bytes = placement_[buffer].view().bytes();
    if (!slot.is_on_team()) return free_[padded(bytes)].push_back(memory_.offsets[buffer]);
    const Sharing last = sharing_of(uses_.of(buffer).back(), writer);
    const auto is_alike = [&](Read use) {
      return schedule_.slots[use.kernel].phase != slot.phase || sharing_of(use, writer) == last;
    };
    const bool stays =
        is_alike({writer, buffer, true}) && std::ranges::all_of(uses_.of(buffer), is_alike);
    free_in_phase_[{bytes, stays ? last : by_all}].push_back(memory_.offsets[buffer]);
  }

 private:
  // With room for a whole vector that starts at the last element, as a Storage has.
  static Index padded(Index bytes) {
    return round_up(bytes, kernels::widest_vector) + kernels::widest_vector;
  }

  // Who touches a buffer: one thread, or each thread its share of so many rows.
  using Sharing = std::pair<int, Index>;
  static constexpr Sharing by_all{Slot::split, -1};

  [[nodiscard]] Sharing sharing_of(Read use, std::uint32_t writer) const {
    const Slot& user = schedule_.slots[use.kernel];
    if (user.thread == Slot::split) return use.by_rows ? Sharing{Slot::split, user.rows} : by_all;
    if (use.owner == user.thread) return {Slot::split, schedule_.slots[writer].rows};
    return {user.thread, 0};
  }

  const Placement& placement_;
  const Schedule& schedule_;
  const Readers& uses_;
  Memory& memory_;
  std::uint32_t phase_ = 0;
  std::map<Index, std::vector<Index>> free_;
  std::map<std::pair<Index, Sharing>, std::vector<Index>> free_in_phase_;
};

}  // namespace

Memory::Memory(const Program& program, const Placement& placement, const Fusion& fusion,
               const Schedule& schedule)
    : offsets(program.code.size(), elsewhere) {
  const Readers uses(program, schedule);
  find_overwrites(program, placement, fusion, schedule, uses, *this);

  Arena arena(placement, schedule, uses, *this);
  std::vector<bool> is_released(offsets.size());
  for (const std::uint32_t kernel : schedule.order) {
    arena.enter(schedule.slots[kernel].phase);
    for (const ValueId member : fusion.kernels[kernel].members) {
      // An output of one element is copied out at the end, since a node holds that inside itself.
      const bool is_in_arena = placement.is_output[member] ? placement[member].view().count <= 1
                                                           : fusion.is_stored[member];
      if (is_in_arena) arena.allocate(member, kernel);
    }
    for (const Read& read : schedule.slots[kernel].reads) {
      const ValueId buffer = read.buffer;
      if (offsets[buffer] == elsewhere || placement.is_output[buffer] ||
          placement.is_sent[buffer] || is_released[buffer] ||
          uses.of(buffer).back().kernel != kernel) {
        continue;
      }
      is_released[buffer] = true;
      arena.release(buffer, fusion.kernel_of[buffer], kernel);
    }
  }
}

}  // namespace gradus::detail
