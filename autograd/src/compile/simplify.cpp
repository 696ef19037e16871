// One walk forward to rewrite each instruction, and one back to find those that are needed.
#include "compile/simplify.hpp"

#include <cstring>
#include <unordered_map>

#include "graph/apply.hpp"
#include "ops/broadcast.hpp"
#include "ops/transfer.hpp"

namespace gradus::detail {
namespace {

// A larger constant is cheaper to compute in place than to keep and to read.
constexpr Index largest_folded = 4096;

using Signature = std::vector<Index>;

struct HashSignature {
  std::size_t operator()(const Signature& signature) const {
    std::uint64_t hash = 0;
    for (const Index word : signature)
      hash = (std::rotl(hash, 23) ^ static_cast<std::uint64_t>(word)) * 0x9E3779B97F4A7C15U;
    return hash;
  }
};

class Rewriter {
 public:
  explicit Rewriter(Program& program) : program_(program) {}

  // The value that is to be used in place of `id`, whose own inputs have been rewritten.
  ValueId rewrite(ValueId id) {
    Instruction& instruction = program_.code[id];
    if (instruction.origin == Origin::computed) {
      if (is_plain_copy(instruction)) return instruction.inputs[0];
      fold(instruction);
    }
    const Signature signature = signature_of(instruction);
    return signature.empty() ? id : known_.try_emplace(signature, id).first->second;
  }

 private:
  [[nodiscard]] bool is_plain_copy(const Instruction& instruction) const {
    if (!is_conversion(*instruction.op)) return false;
    const Instruction& input = program_.code[instruction.inputs[0]];
    return input.dtype == instruction.dtype && input.shape == instruction.shape;
  }

  // Null unless the value is a constant that cannot change.
  [[nodiscard]] Node* fixed(const Instruction& instruction) const {
    if (instruction.origin != Origin::constant) return nullptr;
    Node& node = node_of(program_.constants[instruction.index]);
    return node.storage.is_borrowed() ? nullptr : &node;
  }

  void fold(Instruction& instruction) {
    if (instruction.inputs.empty() || instruction.op->calls_user) return;
    if (checked_count(instruction.shape) > largest_folded && !is_transfer(*instruction.op)) return;
    std::vector<Input> inputs;
    for (const ValueId id : instruction.inputs) {
      Node* input = fixed(program_.code[id]);
      if (input == nullptr) return;
      inputs.emplace_back(*input);
    }
    program_.constants.push_back(apply(*instruction.op, Inputs(inputs), instruction.attributes));
    instruction = {.origin = Origin::constant,
                   .index = static_cast<std::uint32_t>(program_.constants.size() - 1),
                   .dtype = instruction.dtype,
                   .device = instruction.device,
                   .shape = instruction.shape,
                   .where = instruction.where};
  }

  // Equal for instructions that give the same value; empty if none other can.
  [[nodiscard]] Signature signature_of(const Instruction& instruction) const {
    if (const Node* constant = fixed(instruction);
        constant != nullptr && constant->value.rank == 0 && instruction.device == cpu) {
      Index bits = 0;
      std::memcpy(&bits, constant->value.data, size_of(instruction.dtype));
      return {0, static_cast<Index>(instruction.dtype), bits};
    }
    if (instruction.origin != Origin::computed) return {};
    Signature signature{std::bit_cast<Index>(instruction.op), std::ssize(instruction.inputs)};
    signature.insert(signature.end(), instruction.inputs.begin(), instruction.inputs.end());
    signature.insert(signature.end(), instruction.attributes.begin(), instruction.attributes.end());
    return signature;
  }

  Program& program_;
  std::unordered_map<Signature, ValueId, HashSignature> known_;
};

// Renumbers the values: `renamed(id)` is called on each in turn, once its inputs are renumbered.
template <class Rename>
void renumber(Program& program, Rename renamed) {
  std::vector<ValueId> names(program.code.size());
  for (ValueId id = 0; id < names.size(); ++id) {
    for (ValueId& input : program.code[id].inputs) input = names[input];
    names[id] = renamed(id);
  }
  for (Output& output : program.outputs) {
    if (output.value != no_value) output.value = names[output.value];
  }
}

void drop_dead_code(Program& program) {
  std::vector<bool> is_needed(program.code.size());
  for (const Output& output : program.outputs) {
    if (output.value != no_value) is_needed[output.value] = true;
  }
  for (std::size_t id = is_needed.size(); id-- > 0;) {
    for (const ValueId input : program.code[id].inputs)
      is_needed[input] = is_needed[input] || is_needed[id];
  }
  std::vector<Instruction> kept;
  renumber(program, [&](ValueId id) {
    if (is_needed[id]) kept.push_back(std::move(program.code[id]));
    return static_cast<ValueId>(kept.size() - 1);
  });
  program.code = std::move(kept);
}

}  // namespace

Program simplify(const Program& program) {
  const NoGrad untracked;
  Program simpler = program;
  Rewriter rewriter(simpler);
  renumber(simpler, [&](ValueId id) { return rewriter.rewrite(id); });
  drop_dead_code(simpler);
  return simpler;
}

}  // namespace gradus::detail
