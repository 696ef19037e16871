// Finds the sums over rows that the threads have shared out, and cuts their inputs likewise.
#include "compile/partial_sums.hpp"

#include "compile/rewrite.hpp"
#include "kernels/gemm.hpp"
#include "ops/broadcast.hpp"
#include "ops/pointwise_family.hpp"
#include "ops/views.hpp"

namespace gradus::detail {
namespace {

constexpr Index least_summed_rows = 16;  // for each thread

// The axis of input i along which a sum or a product adds up.
int summed_axis(const Instruction& instruction, std::size_t i) {
  if (is_sum(*instruction.op)) return 0;
  return (instruction.attributes[i] != 0) == (i == 0) ? 0 : 1;
}

// Whether it adds up inputs that are large beside its result.
bool is_long_sum(const Program& program, const Instruction& instruction) {
  if (!is_floating(instruction.dtype)) return false;
  if (is_sum(*instruction.op)) return has_axis(Reduction::from(instruction.attributes).axes, 0);
  return instruction.op->family == Family::bilinear && instruction.shape.rank() == 2 &&
         instruction.inputs.size() == 2 &&
         kernels::is_deep(instruction.shape[0], instruction.shape[1],
                          program.code[instruction.inputs[0]].shape[summed_axis(instruction, 0)]);
}

ValueId append_share(Program& program, ValueId whole, int axis, int thread, int threads) {
  Instruction part = program.code[whole];
  const Share share = Share::of(axis, part.shape[axis], thread, threads);
  const auto attributes = Window{axis, share.begin, share.end - share.begin}.attributes();
  part.origin = Origin::computed;
  part.op = &window_op();
  part.inputs = {whole};
  part.attributes.assign(attributes.begin(), attributes.end());
  part.shape.begin()[axis] = share.end - share.begin;
  return append(program, std::move(part));
}

ValueId append_parts(Program& program, const Instruction& whole, int threads, Pins& pins) {
  ValueId total = no_value;
  for (int thread = 0; thread < threads; ++thread) {
    Instruction part = whole;
    for (std::size_t i = 0; i < part.inputs.size(); ++i)
      part.inputs[i] =
          append_share(program, whole.inputs[i], summed_axis(whole, i), thread, threads);
    const ValueId term = append(program, std::move(part));
    pins[term] = thread;
    Instruction sum = whole;
    sum.op = &pointwise_op<formulas::Add>;
    sum.inputs = {total, term};
    sum.attributes = {};
    total = thread == 0 ? term : append(program, std::move(sum));
  }
  return total;
}

}  // namespace

Pins make_partial_sums(Program& program, const Placement& placement, const Fusion& fusion,
                       const Schedule& schedule) {
  const auto is_shared_out = [&](ValueId input) {
    const Instruction& value = program.code[input];
    if (!placement.is_whole(placement[input]) ||
        value.shape[0] < least_summed_rows * schedule.threads)
      return false;
    const std::uint32_t writer = fusion.kernel_of[placement[input].buffer];
    // An optimizer updates a weight by rows.
    if (writer == no_value)
      return value.origin == Origin::leaf && checked_count(value.shape) >= Slot::light;
    return schedule.slots[writer].thread == Slot::split &&
           schedule.slots[writer].rows == value.shape[0];
  };
  std::vector<bool> is_cut(program.code.size());
  for (std::uint32_t kernel = 0; kernel < fusion.kernels.size() && schedule.threads > 1; ++kernel) {
    const ValueId id = fusion.kernels[kernel].members[0];
    const Instruction& each = program.code[id];
    if (schedule.slots[kernel].work < Slot::light || !is_long_sum(program, each)) continue;
    for (std::size_t i = 0; i < each.inputs.size(); ++i)
      is_cut[id] = is_cut[id] || (summed_axis(each, i) == 0 && is_shared_out(each.inputs[i]));
  }
  Pins pins;
  if (std::ranges::count(is_cut, true) == 0) return pins;
  rewrite(program, [&](ValueId id, Instruction instruction) {
    return is_cut[id] ? append_parts(program, instruction, schedule.threads, pins)
                      : append(program, std::move(instruction));
  });
  return pins;
}

}  // namespace gradus::detail
