// Writes out a plan, kernel by kernel.
#include "compile/describe.hpp"

#include <fmt/ranges.h>

#include <filesystem>
#include <set>

#include "ops/pointwise_family.hpp"

namespace gradus::detail {
namespace {

constexpr std::size_t most_named = 16;

std::string ops_of(const Program& program, std::span<const ValueId> members) {
  std::vector<std::string> names;
  for (const ValueId member : members.first(std::min(members.size(), most_named))) {
    const Op& op = *program.code[member].op;
    const bool is_gradient =
        op.family == Family::pointwise &&
        static_cast<const ElementwiseOp&>(op).function.input != kernels::Function::value;
    names.push_back(op.name + std::string(is_gradient ? "'" : ""));
  }
  if (members.size() > most_named)
    names.push_back(fmt::format("and {} more", members.size() - most_named));
  return members.size() == 1 ? names[0] : fmt::format("fused({})", fmt::join(names, " "));
}

std::string form_of(const Instruction& last) {
  return fmt::format("{} {}", last.dtype, last.shape);
}

std::string heading(const Plan& plan) {
  std::size_t ops = 0;
  for (const Kernel& kernel : plan.fusion.kernels) ops += kernel.members.size();
  return fmt::format("{} ops in {} kernels, on {} thread{}, with an arena of {} bytes", ops,
                     plan.fusion.kernels.size(), plan.schedule.threads,
                     plan.schedule.threads == 1 ? "" : "s", plan.memory.arena_bytes);
}

}  // namespace

std::string kernel_text(const Program& program, std::span<const ValueId> members,
                        std::string_view remark) {
  const Instruction& last = program.code[members.back()];
  return fmt::format("{:<18} {}{}  {}:{}", form_of(last), ops_of(program, members), remark,
                     std::filesystem::path(last.where.file_name()).filename().string(),
                     last.where.line());
}

std::string plan_text(const Plan& plan, bool with_times) {
  std::string text = heading(plan);
  std::uint32_t phase = no_value;
  for (const std::uint32_t position : plan.schedule.order) {
    const Slot& slot = plan.schedule.slots[position];
    const Kernel& kernel = plan.fusion.kernels[position];
    if (std::exchange(phase, slot.phase) != slot.phase && plan.schedule.threads > 1) {
      text += slot.is_on_team() ? "\nside by side:" : "\non the calling thread:";
    }
    const int sharers = slot.thread == Slot::split ? plan.schedule.threads : 1;
    const auto runs = static_cast<double>(std::max<std::int64_t>(plan.profiled_calls, 1) * sharers);
    const std::string remark = sharers > 1         ? ", by rows"
                               : slot.is_on_team() ? fmt::format(", on thread {}", slot.thread)
                                                   : "";
    text += "\n  ";
    if (with_times) {
      text += fmt::format("{:10.2f} us  ",
                          static_cast<double>(plan.nanoseconds[position]) / runs / 1e3);
    }
    text += kernel_text(plan.program, kernel.members, remark);
  }
  return plan.script != nullptr ? text + '\n' + plan.script->describe(with_times) : text;
}

std::string plan_dot(const Plan& plan) {
  std::string text = fmt::format(
      "digraph plan {{\ngraph [fontname=Helvetica labelloc=t label=\"{}\"];\n"
      "node [shape=box style=\"rounded,filled\" fontname=Helvetica fontsize=11];\n",
      heading(plan));
  const std::array fusions{Fusion(plan.program, plan.placement, cpu),
                           Fusion(plan.program, plan.placement, cuda)};
  // A kernel is known by its last member.
  for (const Fusion& fusion : fusions) {
    for (const Kernel& kernel : fusion.kernels) {
      const ValueId last = kernel.members.back();
      text += fmt::format("k{} [label=\"{}\\n{}\" fillcolor=\"{}\"];\n", last,
                          ops_of(plan.program, kernel.members), form_of(plan.program.code[last]),
                          kernel.members.size() > 1 ? "#dcebfc" : "white");
      std::set<ValueId> writers;
      for (const ValueId member : kernel.members) {
        for (const ValueId input : plan.program.code[member].inputs) {
          const Fusion& home = fusions[static_cast<std::size_t>(plan.program.code[input].device)];
          const std::uint32_t writer = home.kernel_of[plan.placement[input].buffer];
          if (writer != no_value) writers.insert(home.kernels[writer].members.back());
        }
      }
      writers.erase(last);
      for (const ValueId writer : writers) text += fmt::format("k{} -> k{};\n", writer, last);
    }
  }
  return text + "}\n";
}

}  // namespace gradus::detail
