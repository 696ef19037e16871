// Each instruction gets the latest stage that its users allow. An elementwise one may share a stage
// with a like user, and those that do are one kernel. No kernel can then wait for itself.
#include "compile/fuse.hpp"

#include <numeric>
#include <queue>

#include "compile/rewrite.hpp"
#include "kernels/functions.hpp"
#include "ops/pointwise_family.hpp"

namespace gradus::detail {
namespace {

// From this width on, a product over one term does better as a multiplication that can fuse.
constexpr Index wide_outer_product = 128;

// A longer chain keeps so many tiles for its backward pass that they would not fit the cache.
constexpr std::size_t longest_chain = 256;

using kernels::function_of;

std::optional<Elementwise> as_elementwise(const Program& program, ValueId id) {
  const Instruction& instruction = program.code[id];
  const Op& op = *instruction.op;
  DType dtype = instruction.dtype;
  if (op.family == Family::pointwise) {
    for (const ValueId input : instruction.inputs)
      dtype = std::max(dtype, program.code[input].dtype);
    const auto& elementwise = static_cast<const ElementwiseOp&>(op);
    if (is_floating(dtype)) return Elementwise{elementwise.function, dtype, elementwise.cost};
  }
  if (!is_floating(dtype)) return std::nullopt;
  if (is_conversion(op)) return Elementwise{function_of<formulas::Same>, dtype, 1};
  if (is_outer_product(program, id) && instruction.shape[-1] >= wide_outer_product) {
    return Elementwise{function_of<formulas::Mul>, dtype, 1};
  }
  return std::nullopt;
}

class Groups {
 public:
  explicit Groups(std::size_t count) : leaders_(count) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
  }

  ValueId leader(ValueId id) {
    while (leaders_[id] != id) id = leaders_[id] = leaders_[leaders_[id]];
    return id;
  }

  // The leader is always the last member.
  void join(ValueId a, ValueId b) {
    const auto [first, last] = std::minmax({leader(a), leader(b)});
    leaders_[first] = last;
  }

 private:
  std::vector<ValueId> leaders_;
};

class Fuser {
 public:
  Fuser(const Program& program, const Placement& placement, Device device)
      : program_(program), placement_(placement), device_(device), groups_(program.code.size()) {
    for (ValueId id = 0; id < program.code.size(); ++id) {
      elementwise_.push_back(needs_kernel(id) ? as_elementwise(program, id) : std::nullopt);
    }
    form_groups();
  }

  [[nodiscard]] bool needs_kernel(ValueId id) const {
    const Instruction& instruction = program_.code[id];
    return instruction.origin == Origin::computed && instruction.device == device_ &&
           !placement_.is_view(id);
  }

  // As close to the program's own order as the groups allow, which keeps lifetimes short.
  std::vector<Kernel> ordered_kernels() {
    const std::size_t count = program_.code.size();
    std::vector<std::vector<ValueId>> members(count), readers(count);
    std::vector<std::uint32_t> awaited(count);
    for (ValueId id = 0; id < count; ++id) {
      if (!needs_kernel(id)) continue;
      const ValueId group = groups_.leader(id);
      members[group].push_back(id);
      for (const ValueId input : program_.code[id].inputs) {
        const ValueId buffer = placement_[input].buffer;
        if (!needs_kernel(buffer) || groups_.leader(buffer) == group) continue;
        readers[groups_.leader(buffer)].push_back(group);
        ++awaited[group];
      }
    }
    std::priority_queue<ValueId, std::vector<ValueId>, std::greater<>> ready;
    for (ValueId group = 0; group < count; ++group) {
      if (!members[group].empty() && awaited[group] == 0) ready.push(group);
    }
    std::vector<Kernel> kernels;
    while (!ready.empty()) {
      const ValueId group = ready.top();
      ready.pop();
      kernels.push_back({kind_of(group), std::move(members[group])});
      for (const ValueId reader : readers[group]) {
        if (--awaited[reader] == 0) ready.push(reader);
      }
    }
    return kernels;
  }

 private:
  [[nodiscard]] Kernel::Kind kind_of(ValueId id) const {
    if (!elementwise_[id]) return Kernel::single;
    return checked_count(program_.code[id].shape) == 1 ? Kernel::scalars : Kernel::tiles;
  }

  [[nodiscard]] bool can_fuse(ValueId input, ValueId user) const {
    const auto& first = elementwise_[input];
    const auto& second = elementwise_[user];
    if (!first || !second || kind_of(input) != kind_of(user)) return false;
    if (kind_of(user) == Kernel::scalars) return true;
    if (program_.code[user].op->family == Family::bilinear)
      return false;  // it may turn its factors
    return first->dtype == second->dtype && program_.code[input].shape == program_.code[user].shape;
  }

  void form_groups() {
    // Stages count back from the outputs.
    const std::size_t count = program_.code.size();
    std::vector<std::uint32_t> stage(count), run_length(count);
    for (auto id = static_cast<ValueId>(count); id-- > 0;) {
      if (!needs_kernel(id)) continue;
      for (const ValueId input : program_.code[id].inputs) {
        const bool fuses = can_fuse(input, id) &&
                           (kind_of(id) == Kernel::scalars || run_length[id] < longest_chain);
        const ValueId buffer = placement_[input].buffer;
        stage[buffer] = std::max(stage[buffer], stage[id] + (fuses ? 0 : 1));
        if (fuses) run_length[input] = std::max(run_length[input], run_length[id] + 1);
      }
    }
    for (ValueId id = 0; id < count; ++id) {
      for (const ValueId input : program_.code[id].inputs) {
        if (can_fuse(input, id) && stage[input] == stage[id]) groups_.join(input, id);
      }
    }
  }

  const Program& program_;
  const Placement& placement_;
  Device device_;
  std::vector<std::optional<Elementwise>> elementwise_;
  Groups groups_;
};

}  // namespace

Placed operand_of(const Program& program, const Placement& placement, ValueId id, std::size_t i) {
  const Instruction& instruction = program.code[id];
  Placed operand = placement[instruction.inputs[i]];
  if (instruction.op->family == Family::bilinear && i < 2 && instruction.attributes[i] != 0) {
    operand.layout.swap_axes(operand.layout.rank - 2, operand.layout.rank - 1);
  }
  return operand;
}

Fusion::Fusion(const Program& program, const Placement& placement, Device device)
    : kernels(Fuser(program, placement, device).ordered_kernels()),
      kernel_of(program.code.size(), no_value),
      forms(program.code.size()),
      is_stored(placement.is_output) {
  for (ValueId id = 0; id < kernel_of.size(); ++id)
    is_stored[id] = is_stored[id] || placement.is_sent[id];
  for (std::uint32_t kernel = 0; kernel < kernels.size(); ++kernel) {
    for (const ValueId member : kernels[kernel].members) {
      kernel_of[member] = kernel;
      forms[member] = as_elementwise(program, member).value_or(Elementwise{});
      for (const ValueId input : program.code[member].inputs) {
        const ValueId buffer = placement[input].buffer;
        if (kernel_of[buffer] != kernel && kernel_of[buffer] != no_value) is_stored[buffer] = true;
      }
    }
  }
}

}  // namespace gradus::detail
