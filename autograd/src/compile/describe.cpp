// Writes out a plan, kernel by kernel.
#include "compile/describe.hpp"

#include <fmt/ranges.h>

#include <filesystem>
#include <set>

#include "ops/pointwise_family.hpp"

namespace gradus::detail {
namespace {

constexpr std::size_t most_named = 16;

std::string ops_of(const Plan& plan, const Kernel& kernel) {
  std::vector<std::string> names;
  for (const ValueId member :
       std::span(kernel.members).first(std::min(kernel.members.size(), most_named))) {
    const Op& op = *plan.program.code[member].op;
    const bool is_gradient =
        op.family == Family::pointwise &&
        static_cast<const ElementwiseOp&>(op).function.input != kernels::Function::value;
    names.push_back(op.name + std::string(is_gradient ? "'" : ""));
  }
  if (kernel.members.size() > most_named)
    names.push_back(fmt::format("and {} more", kernel.members.size() - most_named));
  return kernel.members.size() == 1 ? names[0] : fmt::format("fused({})", fmt::join(names, " "));
}

std::string form_of(const Plan& plan, const Kernel& kernel) {
  const Instruction& last = plan.program.code[kernel.members.back()];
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
    const Location where = plan.program.code[kernel.members.back()].where;
    text += fmt::format(
        "\n  {}{:<18} {}{}  {}:{}",
        with_times ? fmt::format("{:10.2f} us  ",
                                 static_cast<double>(plan.nanoseconds[position]) / runs / 1e3)
                   : "",
        form_of(plan, kernel), ops_of(plan, kernel),
        sharers > 1         ? ", by rows"
        : slot.is_on_team() ? fmt::format(", on thread {}", slot.thread)
                            : "",
        std::filesystem::path(where.file_name()).filename().string(), where.line());
  }
  return text;
}

std::string plan_dot(const Plan& plan) {
  std::string text = fmt::format(
      "digraph plan {{\ngraph [fontname=Helvetica labelloc=t label=\"{}\"];\n"
      "node [shape=box style=\"rounded,filled\" fontname=Helvetica fontsize=11];\n",
      heading(plan));
  for (std::size_t position = 0; position < plan.fusion.kernels.size(); ++position) {
    const Kernel& kernel = plan.fusion.kernels[position];
    text +=
        fmt::format("k{} [label=\"{}\\n{}\" fillcolor=\"{}\"];\n", position, ops_of(plan, kernel),
                    form_of(plan, kernel), kernel.members.size() > 1 ? "#dcebfc" : "white");
    std::set<std::uint32_t> writers;
    for (const Read& read : plan.schedule.slots[position].reads)
      writers.insert(plan.fusion.kernel_of[read.buffer]);
    for (const std::uint32_t writer : writers) {
      if (writer != no_value) text += fmt::format("k{} -> k{};\n", writer, position);
    }
  }
  return text + "}\n";
}

}  // namespace gradus::detail
