// Runs each op's shape rule on layouts that have no memory.
#include "compile/placement.hpp"

#include "ops/broadcast.hpp"

namespace gradus::detail {
namespace {

Placed place(const Program& program, const std::vector<Placed>& earlier) {
  const auto id = static_cast<ValueId>(earlier.size());
  const Instruction& instruction = program.code[id];
  if (instruction.origin == Origin::constant) {
    return {id, Layout(view_of(program.constants[instruction.index]))};
  }
  if (instruction.origin != Origin::computed)
    return {id, Layout(instruction.dtype, instruction.shape, instruction.device)};

  pool::Vector<View> views;
  pool::Vector<const View*> pointers;
  views.reserve(instruction.inputs.size());
  for (const ValueId input : instruction.inputs)
    pointers.push_back(&views.emplace_back(earlier[input].view()));
  Layout layout = instruction.op->infer({pointers, instruction.attributes});
  layout.device = instruction.device;
  if (!layout.is_view) return {id, layout};
  const Placed& source = earlier[instruction.inputs[0]];
  layout.offset += source.layout.offset;
  return {source.buffer, layout};
}

}  // namespace

Placement::Placement(Program& program) {
  values.reserve(program.code.size() + program.outputs.size());
  while (values.size() < program.code.size()) values.push_back(place(program, values));
  is_output.resize(values.capacity());

  for (Output& output : program.outputs) {
    if (output.value == no_value) continue;
    const Placed& placed = values[output.value];
    if (program.code[placed.buffer].origin != Origin::computed || is_output[placed.buffer] ||
        !is_whole(placed)) {
      Instruction copy = program.code[output.value];
      copy.origin = Origin::computed;
      copy.op = &conversion_op();
      copy.inputs = {output.value};
      copy.attributes = {static_cast<Index>(copy.dtype)};
      copy.attributes.insert(copy.attributes.end(), copy.shape.begin(), copy.shape.end());
      output.value = static_cast<ValueId>(program.code.size());
      program.code.push_back(std::move(copy));
      values.push_back(place(program, values));
    }
    is_output[values[output.value].buffer] = true;
  }
  is_sent.resize(values.size());
  for (const Instruction& instruction : program.code) {
    for (const ValueId input : instruction.inputs) {
      if (program.code[input].device != instruction.device) is_sent[values[input].buffer] = true;
    }
  }
}

bool Placement::is_whole(const Placed& placed) const {
  const View view = placed.view();
  const View buffer = values[placed.buffer].view();
  return view.dense && buffer.dense && placed.layout.offset == 0 && view.count == buffer.count;
}

}  // namespace gradus::detail
