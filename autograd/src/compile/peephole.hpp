// The steps of a kernel of tiles, with common arrangements of its members made into one step each.
#pragma once

#include "compile/task.hpp"

namespace gradus::detail {

struct TileStep {
  // Input number `input` of the member `member`.
  struct Operand {
    ValueId member;
    std::size_t input;
  };

  ValueId result;
  const kernels::Loops* loops;
  std::vector<Operand> operands;
};

std::vector<TileStep> tile_steps(const Lowering& from, const Kernel& kernel);

}  // namespace gradus::detail
