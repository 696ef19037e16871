// Matches the trees of formulas/composites.inc against a kernel, from its last member back.
#include "compile/peephole.hpp"

#include <unordered_map>
#include <unordered_set>

#include "kernels/functions.hpp"

namespace gradus::detail {
namespace {

constexpr std::size_t most_moved = 32;  // members, which bounds the search

struct Match {
  std::vector<TileStep::Operand> operands;
  std::vector<ValueId> absorbed;
};

class Matcher {
 public:
  Matcher(const Lowering& from, const Kernel& kernel) : from_(from) {
    for (const ValueId member : kernel.members) {
      uses_[member] = from.fusion.is_stored[member] ? 1 : 0;
      for (const ValueId input : code(member).inputs) {
        if (const auto known = uses_.find(input); known != uses_.end()) ++known->second;
      }
    }
  }

  [[nodiscard]] kernels::Function function_of(ValueId member) const {
    return from_.fusion.forms[member].function;
  }

  // The position of the first tree that `member` is the root of.
  template <class... Trees>
  std::optional<std::size_t> find(ValueId member, Match& match,
                                  FormulaList<Trees...> /*all*/) const {
    std::size_t position = 0;
    const bool found = ((match = {}, ++position, fits(Trees{}, member, match)) || ...);
    return found ? std::optional(position - 1) : std::nullopt;
  }

 private:
  [[nodiscard]] const Instruction& code(ValueId id) const { return from_.program.code[id]; }

  template <class F, class Left, class Right>
  bool fits(formulas::Of<F, Left, Right> /*tree*/, ValueId member, Match& match) const {
    if (function_of(member) != kernels::function_of<F>) return false;
    if constexpr (std::is_void_v<Right>) {
      return input_fits(Left{}, member, 0, match);
    } else {
      const auto fit_from = [&](std::size_t first) {
        Match longer = match;
        if (!input_fits(Left{}, member, first, longer) ||
            !input_fits(Right{}, member, 1 - first, longer)) {
          return false;
        }
        match = std::move(longer);
        return true;
      };
      constexpr bool commutes = std::is_same_v<F, formulas::Add> ||
                                std::is_same_v<F, formulas::Mul> ||
                                std::is_same_v<F, formulas::ChainProduct>;
      return fit_from(0) || (commutes && fit_from(1));
    }
  }

  template <class Tree>
  bool input_fits(Tree tree, ValueId member, std::size_t i, Match& match) const {
    if constexpr (std::is_base_of_v<formulas::Any, Tree>) {
      match.operands.push_back({member, i});
      return true;
    } else {
      const ValueId input = code(member).inputs[i];
      const auto uses = uses_.find(input);
      if (uses == uses_.end() || uses->second != 1) return false;
      match.absorbed.push_back(input);
      return fits(tree, input, match);
    }
  }

  const Lowering& from_;
  std::unordered_map<ValueId, int> uses_;  // of each member, counting a store as one
};

}  // namespace

std::vector<TileStep> tile_steps(const Lowering& from, const Kernel& kernel) {
  const Matcher matcher(from, kernel);
  std::unordered_set<ValueId> absorbed;
  std::vector<TileStep> steps;
  for (std::size_t position = kernel.members.size(); position-- > 0;) {
    const ValueId member = kernel.members[position];
    if (absorbed.contains(member)) continue;
    Match match;
    const auto tree = matcher.find(member, match, formulas::AllComposites{});
    // An absorbed member reads its operands later than it did, which must not be after an output
    // has gone over one of them.
    const auto is_overtaken = [&](ValueId early) {
      for (std::size_t between = position - 1; kernel.members[between] != early; --between) {
        if (position - between > most_moved || from.placement.is_output[kernel.members[between]])
          return true;
      }
      return false;
    };
    if (tree && std::ranges::none_of(match.absorbed, is_overtaken)) {
      absorbed.insert(match.absorbed.begin(), match.absorbed.end());
      steps.push_back({member, &kernels::composite_loops(*tree), std::move(match.operands)});
      continue;
    }
    steps.push_back({member, &kernels::loops_of(matcher.function_of(member)), {}});
    for (std::size_t i = 0; i < from.program.code[member].inputs.size(); ++i) {
      steps.back().operands.push_back({member, i});
    }
  }
  std::ranges::reverse(steps);
  return steps;
}

}  // namespace gradus::detail
