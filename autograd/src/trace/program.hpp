// A function of tensors as a flat list of instructions, with what it reads and what it writes.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/op.hpp"

namespace gradus::detail {

// A value is named by the position of the instruction that gives it.
using ValueId = std::uint32_t;
inline constexpr ValueId no_value = ~ValueId{0};

enum class Origin : std::uint8_t {
  computed,
  argument,
  leaf,      // the value of a variable or a buffer, on entry
  gradient,  // a variable's gradient, on entry
  constant,
};

struct Instruction {
  Origin origin = Origin::computed;
  std::uint32_t index = 0;  // among the arguments, the leaves or the constants
  const Op* op = nullptr;
  std::vector<ValueId> inputs = {};
  std::vector<Index> attributes = {};  // a random draw has its number in place of its key
  DType dtype;
  Device device = cpu;
  Shape shape;
  Location where = {};
};

// A variable or a buffer, as it was when the function met it.
struct Leaf {
  Tensor captured;  // undefined if it was an argument
  std::size_t argument = 0;
  DType dtype = f32;
  Device device = cpu;
  bool tracked = false;
  bool has_gradient = false;
  bool has_hooks = false;
  bool tracked_after = false;
};

struct Output {
  // A gradient may instead be given as a `column`, and in the next output a `row` to multiply it
  // by.
  enum Kind : std::uint8_t { result, leaf, gradient, column, row } kind;
  std::uint32_t index;  // of the leaf
  ValueId value;        // `no_value` clears a gradient

  [[nodiscard]] bool replaces_tensor() const { return kind == leaf || kind == gradient; }
  bool operator==(const Output&) const = default;
};

struct FlagUse {
  std::shared_ptr<bool> flag;
  bool before, after;

  bool operator==(const FlagUse&) const = default;
};

struct Program {
  [[nodiscard]] bool uses_device() const;

  std::vector<Instruction> code;
  std::vector<Tensor> constants;
  std::vector<Leaf> leaves;
  std::vector<Output> outputs;
  std::vector<FlagUse> flags;
  std::vector<std::shared_ptr<const Op>> own_ops;  // calls of users' code
  std::uint32_t draws = 0;

  // It joins a graph outside itself, meets a hook, sets the seed or waits for a device, so only the
  // function itself can stand for it.
  bool needs_graph = false;
};

// Where two recordings of one function first differ, if they do.
std::optional<Location> first_difference(const Program& a, const Program& b);

}  // namespace gradus::detail
