// One walk forward to rewrite each instruction, and one back to find those that are needed.
#include "compile/simplify.hpp"

#include <cstring>
#include <unordered_map>

#include "compile/rewrite.hpp"
#include "graph/apply.hpp"
#include "kernels/functions.hpp"
#include "ops/broadcast.hpp"
#include "ops/gather.hpp"
#include "ops/pointwise_family.hpp"
#include "ops/transfer.hpp"

namespace gradus::detail {
namespace {

// A larger constant is cheaper to compute in place than to keep and to read.
constexpr Index largest_folded = 4096;

// Equal constants up to this size become one, so that what is computed from them is shared too.
constexpr Index largest_compared = Index{1} << 20;

// A smaller outer product costs less to store than its two factors do.
constexpr Index least_factored = 4096;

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

  // The value that is to be used for `instruction`, whose own inputs have been rewritten.
  ValueId replace(Instruction instruction) {
    if (instruction.origin == Origin::computed) {
      if (is_plain_copy(instruction)) return instruction.inputs[0];
      absorb_gather(instruction);
      skip_products_by_one(instruction);
      fold(instruction);
    }
    const Signature signature = signature_of(instruction);
    if (!signature.empty()) {
      const auto [known, is_new] = known_.try_emplace(signature, program_.code.size());
      if (!is_new) return known->second;
    }
    return append(program_, std::move(instruction));
  }

 private:
  [[nodiscard]] bool is_plain_copy(const Instruction& instruction) const {
    if (!is_conversion(*instruction.op)) return false;
    const Instruction& input = program_.code[instruction.inputs[0]];
    return input.dtype == instruction.dtype && input.shape == instruction.shape;
  }

  // Passing messages along a graph's edges need not store a row for each edge.
  void absorb_gather(Instruction& instruction) const {
    const auto moves_rows = [&](const Instruction& each) {
      return each.attributes[0] == 0 && program_.code[each.inputs[1]].shape.rank() == 1;
    };
    if (!is_scatter(*instruction.op) || !moves_rows(instruction)) return;
    const Instruction& gather = program_.code[instruction.inputs[0]];
    if (gather.origin == Origin::computed && is_gather(*gather.op) && moves_rows(gather) &&
        is_floating(instruction.dtype) && instruction.device == cpu) {
      instruction.op = &gather_scatter_op();
      instruction.inputs = {gather.inputs[0], gather.inputs[1], instruction.inputs[1]};
    }
  }

  // The gradient of a sum starts from ones. A chain product by 1 changes only the sign of a zero,
  // to which the next step of the chain rule is blind.
  void skip_products_by_one(Instruction& user) const {
    if (user.op->family != Family::pointwise) return;
    const bool is_gradient = function_in(user).input != kernels::Function::value;
    const std::size_t factors = is_chain_product(user) ? 2 : is_gradient ? 1 : 0;
    for (ValueId& factor : std::span(user.inputs).first(factors)) {
      const Instruction& product = program_.code[factor];
      if (!is_chain_product(product) || !is_all_ones(program_.code[product.inputs[0]])) continue;
      const Instruction& other = program_.code[product.inputs[1]];
      if (other.dtype == product.dtype && other.shape == product.shape &&
          other.device == product.device) {
        factor = product.inputs[1];
      }
    }
  }

  static kernels::Function function_in(const Instruction& pointwise) {
    return static_cast<const ElementwiseOp&>(*pointwise.op).function;
  }

  static bool is_chain_product(const Instruction& instruction) {
    return instruction.origin == Origin::computed && instruction.op->family == Family::pointwise &&
           function_in(instruction) == kernels::function_of<formulas::ChainProduct>;
  }

  [[nodiscard]] bool is_all_ones(const Instruction& instruction) const {
    const bool repeats = instruction.origin == Origin::computed && is_spread(*instruction.op);
    const Node* node = fixed(repeats ? program_.code[instruction.inputs[0]] : instruction);
    if (node == nullptr || node->value.device != cpu || !is_floating(node->value.dtype))
      return false;
    for (int axis = 0; axis < node->value.rank; ++axis) {
      if (node->value.sizes[axis] != 1 && node->value.strides[axis] != 0) return false;
    }
    return node->value.count > 0 && node->scalar() == 1;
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
        constant != nullptr && instruction.device == cpu) {
      const View& value = constant->value;
      if (!value.dense || value.count == 0 || value.count > largest_compared) return {};
      Signature signature{0, static_cast<Index>(value.dtype), value.rank};
      signature.insert(signature.end(), value.sizes, value.sizes + value.rank);
      const std::size_t bits = signature.size();
      signature.resize(bits + (value.bytes() + 7) / 8);
      std::memcpy(&signature[bits], value.data, value.bytes());
      return signature;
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

// Gives each gradient that is a large outer product as its two factors.
void factor_gradients(Program& program) {
  std::vector<Output> outputs;
  for (const Output& output : program.outputs) {
    const bool is_gradient = output.kind == Output::gradient && output.value != no_value;
    if (is_gradient && is_outer_product(program, output.value)) {
      const Instruction& product = program.code[output.value];
      if (product.shape.rank() == 2 && checked_count(product.shape) >= least_factored) {
        outputs.push_back({Output::column, output.index, product.inputs[0]});
        outputs.push_back({Output::row, output.index, product.inputs[1]});
        continue;
      }
    }
    outputs.push_back(output);
  }
  program.outputs = std::move(outputs);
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
  rewrite(program, [&](ValueId id, Instruction instruction) {
    return is_needed[id] ? append(program, std::move(instruction)) : no_value;
  });
}

}  // namespace

Program simplify(const Program& program) {
  const NoGrad untracked;
  Program simpler = program;
  Rewriter rewriter(simpler);
  rewrite(simpler, [&](ValueId /*id*/, Instruction instruction) {
    return rewriter.replace(std::move(instruction));
  });
  factor_gradients(simpler);
  drop_dead_code(simpler);
  return simpler;
}

}  // namespace gradus::detail
