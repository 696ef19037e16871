// Turns an expression into a flat list of instructions for a stack, in postfix order.
#pragma once

#include "functions.hpp"
#include "mistake.hpp"

namespace gradus::cli {

// How deep brackets, calls, signs and powers may nest. Only nesting makes the parser recurse.
inline constexpr int nesting_limit = 200;

struct Instruction {
  enum Kind : std::uint8_t {
    push_number,
    push_name,  // the name is the text of its place
    call,       // replaces the top `arguments` values by the function's result
    name_step,  // gives the top value a name
  };

  Kind kind;
  Place place;
  double number = 0;
  const Function* function = nullptr;
  std::size_t arguments = 0;
};

// Each step leaves one value on the stack, and the last is the result. Throws a Mistake.
std::vector<Instruction> parse(std::string_view expression);

}  // namespace gradus::cli
