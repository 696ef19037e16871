// Calls each kernel once, on addresses that stand for its buffers, while the device takes notes.
#include "compile/device_script.hpp"

#include <deque>
#include <map>

#include "compile/describe.hpp"
#include "compile/fuse.hpp"
#include "kernels/accelerator.hpp"

namespace gradus::detail {
namespace {

using kernels::Buffer;
using kernels::Expression;
using kernels::ScriptAddress;

// More would not fit a GPU thread's registers.
constexpr std::size_t longest_expression = 96;

std::vector<Buffer> describe_buffers(const Program& program, const Placement& placement) {
  std::vector<Buffer> buffers;
  std::map<std::pair<Origin, std::uint32_t>, ValueId> entries;
  for (ValueId id = 0; id < program.code.size(); ++id) {
    const Instruction& value = program.code[id];
    buffers.push_back({.dtype = value.dtype,
                       .count = checked_count(value.shape),
                       .is_given = value.origin != Origin::computed || value.device == cpu,
                       .is_steady = value.origin != Origin::argument});
    if (value.origin == Origin::constant) {
      const View& constant = view_of(program.constants[value.index]);
      buffers.back().is_steady =
          !constant.dense || std::bit_cast<std::uintptr_t>(constant.data) % 16 == 0;
    }
    entries[{value.origin, value.index}] = id;
  }
  for (const Output& output : program.outputs) {
    if (output.value == no_value || program.code[output.value].device == cpu) continue;
    Buffer& buffer = buffers[placement[output.value].buffer];
    buffer.is_given = true;
    buffer.is_steady = buffer.is_precious = output.kind != Output::result;
    const auto old =
        entries.find({output.kind == Output::leaf ? Origin::leaf : Origin::gradient, output.index});
    if (buffer.is_precious && old != entries.end()) buffer.replaces = old->second;
  }
  return buffers;
}

class ScriptWriter {
 public:
  ScriptWriter(const Program& program, const Placement& placement)
      : program_(program),
        placement_(placement),
        fusion_(program, placement, cuda),
        last_users_(program.code.size()) {
    for (ValueId id = 0; id < program.code.size(); ++id) {
      for (const ValueId input : program.code[id].inputs) last_users_[input] = id;
    }
  }

  void write(kernels::ScriptLabel& label) {
    for (const Kernel& kernel : fusion_.kernels) {
      const std::span<const ValueId> members = kernel.members;
      for (std::size_t i = 0; i < members.size(); i += longest_expression) {
        const auto part = members.subspan(i, std::min(longest_expression, members.size() - i));
        label = kernel_text(program_, part);
        kernel.kind == Kernel::single ? write_op(part.front()) : write_expression(part);
        views_.clear();
      }
    }
  }

 private:
  const View* view(ValueId id) {
    const Placed& placed = placement_[id];
    const Instruction& owner = program_.code[placed.buffer];
    std::byte* base = ScriptAddress{placed.buffer}.pointer();
    // A number that cannot change becomes a part of the kernel's code.
    if (owner.origin == Origin::constant && owner.device == cpu && owner.shape.rank() == 0) {
      const Node& constant = node_of(program_.constants[owner.index]);
      if (!constant.storage.is_borrowed()) base = constant.value.data;
    }
    return &views_.emplace_back(placed.layout.at(base));
  }

  void write_op(ValueId id) {
    const Instruction& instruction = program_.code[id];
    std::vector<const View*> inputs;
    inputs.reserve(instruction.inputs.size());
    for (const ValueId input : instruction.inputs) inputs.push_back(view(input));
    instruction.op->compute({inputs, instruction.attributes}, *view(id));
  }

  void write_expression(std::span<const ValueId> members) {
    Expression expression{program_.code[members.front()].shape, {}};
    for (const ValueId id : members) {
      const bool is_stored = fusion_.is_stored[id] || last_users_[id] > members.back();
      const Elementwise& elementwise = fusion_.forms[id];
      Expression::Step step{elementwise.function,
                            elementwise.dtype,
                            program_.code[id].dtype,
                            {},
                            is_stored ? view(id) : nullptr};
      for (const ValueId input : program_.code[id].inputs) {
        const auto position =
            static_cast<std::size_t>(std::ranges::find(members, input) - members.begin());
        step.operands.push_back({position < members.size() ? nullptr : view(input), position});
      }
      expression.steps.push_back(std::move(step));
    }
    if (checked_count(expression.shape) > 0) kernels::accelerator().evaluate(expression);
  }

  const Program& program_;
  const Placement& placement_;
  Fusion fusion_;
  std::vector<ValueId> last_users_;
  std::deque<View> views_;
};

}  // namespace

std::unique_ptr<kernels::Script> device_script(const Program& program, const Placement& placement) {
  if (!program.uses_device()) return nullptr;
  ScriptWriter writer(program, placement);
  return kernels::accelerator().record(describe_buffers(program, placement),
                                       [&](kernels::ScriptLabel& label) { writer.write(label); });
}

}  // namespace gradus::detail
