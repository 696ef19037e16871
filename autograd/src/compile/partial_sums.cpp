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

// Whether it sums over axis 0 of each input, to a result that is small beside them.
bool is_long_sum(const Program& program, const Instruction& instruction) {
  if (!is_floating(instruction.dtype) || instruction.inputs.empty()) return false;
  const Shape& first = program.code[instruction.inputs[0]].shape;
  if (is_sum(*instruction.op)) return has_axis(Reduction::from(instruction.attributes).axes, 0);
  return instruction.op->family == Family::bilinear && instruction.shape.rank() == 2 &&
         instruction.inputs.size() == 2 && instruction.attributes == std::vector<Index>{1, 0} &&
         kernels::is_deep(instruction.shape[0], instruction.shape[1], first[0]);
}

ValueId append_rows(Program& program, ValueId whole, Share share) {
  Instruction part = program.code[whole];
  part.origin = Origin::computed;
  part.op = &window_op();
  part.inputs = {whole};
  part.attributes = {0, share.begin, share.end - share.begin, 1, 0};
  Layout layout(part.dtype, part.shape);
  layout.narrow(0, share.begin, share.end - share.begin);
  part.shape = Shape(layout.dims());
  return append(program, std::move(part));
}

ValueId append_parts(Program& program, const Instruction& whole, int threads) {
  const Index rows = program.code[whole.inputs[0]].shape[0];
  ValueId total = no_value;
  for (int thread = 0; thread < threads; ++thread) {
    Instruction part = whole;
    for (ValueId& input : part.inputs)
      input = append_rows(program, input, Share::of(0, rows, thread, threads));
    const ValueId term = append(program, std::move(part));
    Instruction sum = whole;
    sum.op = &pointwise_op<formulas::Add>;
    sum.inputs = {total, term};
    sum.attributes = {};
    total = thread == 0 ? term : append(program, std::move(sum));
  }
  return total;
}

}  // namespace

bool make_partial_sums(Program& program, const Placement& placement, const Fusion& fusion,
                       const Schedule& schedule) {
  const auto is_shared_out = [&](ValueId input) {
    const std::uint32_t writer = fusion.kernel_of[placement[input].buffer];
    if (writer == no_value || !placement.is_whole(placement[input])) return false;
    const Slot& slot = schedule.slots[writer];
    return slot.thread == Slot::split && slot.rows == program.code[input].shape[0] &&
           slot.rows >= least_summed_rows * schedule.threads;
  };
  std::vector<bool> is_cut(program.code.size());
  for (std::uint32_t kernel = 0; kernel < fusion.kernels.size(); ++kernel) {
    const ValueId id = fusion.kernels[kernel].members[0];
    is_cut[id] = schedule.slots[kernel].work >= Slot::light &&
                 is_long_sum(program, program.code[id]) &&
                 std::ranges::any_of(program.code[id].inputs, is_shared_out);
  }
  if (std::ranges::count(is_cut, true) == 0) return false;
  rewrite(program, [&](ValueId id, Instruction instruction) {
    return is_cut[id] ? append_parts(program, instruction, schedule.threads)
                      : append(program, std::move(instruction));
  });
  return true;
}

}  // namespace gradus::detail
