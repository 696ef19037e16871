// The third pass: instructions into kernels, and those into an order.
#pragma once

#include <optional>

#include "compile/placement.hpp"
#include "kernels/pointwise.hpp"

namespace gradus::detail {

// An instruction that computes each element by itself, in f32 or f64.
struct Elementwise {
  kernels::Function function;
  DType dtype;
  Index cost;
};

struct Kernel {
  enum Kind : std::uint8_t {
    single,   // one op, by its own kernel
    tiles,    // elementwise ops of one shape and dtype, tile by tile
    scalars,  // elementwise ops on single numbers
  } kind;
  std::vector<ValueId> members;

  // An op's own kernel may check values or ask for memory. The fused ones do neither.
  [[nodiscard]] bool may_fail() const { return kind == single; }
};

struct Fusion {
  // Of the instructions whose results lie on `device`.
  Fusion(const Program& program, const Placement& placement, Device device = cpu);

  std::vector<Kernel> kernels;           // each after those whose results it reads
  std::vector<std::uint32_t> kernel_of;  // by value; `no_value` for a view or an input
  std::vector<Elementwise> forms;        // by value, for the members of `tiles` and `scalars`
  std::vector<bool> is_stored;           // by value: something outside its kernel reads it
};

// Input i of an instruction as its kernel reads it: a factor of a product is already turned.
Placed operand_of(const Program& program, const Placement& placement, ValueId id, std::size_t i);

}  // namespace gradus::detail
