// What the passes from program to program share.
#pragma once

#include "trace/program.hpp"

namespace gradus::detail {

// A product over one term, on the CPU and with no bias.
inline bool is_outer_product(const Program& program, ValueId id) {
  const Instruction& each = program.code[id];
  return each.origin == Origin::computed && each.op->family == Family::bilinear &&
         each.inputs.size() == 2 && each.device == cpu &&
         program.code[each.inputs[0]].shape[-1 - each.attributes[0]] == 1;
}

inline ValueId append(Program& program, Instruction instruction) {
  program.code.push_back(std::move(instruction));
  return static_cast<ValueId>(program.code.size() - 1);
}

// Writes the code anew. `replace(old_id, instruction)` gets each instruction in turn, with its
// inputs renumbered. It appends whatever is needed, and returns the value that stands for it.
template <class Replace>
void rewrite(Program& program, Replace replace) {
  std::vector<Instruction> old = std::exchange(program.code, {});
  program.code.reserve(old.size());
  std::vector<ValueId> names(old.size());
  for (ValueId id = 0; id < old.size(); ++id) {
    for (ValueId& input : old[id].inputs) input = names[input];
    names[id] = replace(id, std::move(old[id]));
  }
  for (Output& output : program.outputs) {
    if (output.value != no_value) output.value = names[output.value];
  }
}

}  // namespace gradus::detail
