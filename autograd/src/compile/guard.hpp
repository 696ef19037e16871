// Everything that a recording took for granted, and that each call must therefore check.
#pragma once

#include <gradus/compile.hpp>

#include "trace/program.hpp"

namespace gradus::detail {

using Key = pool::Vector<Index>;

// The forms of the arguments, and the thread's modes.
Key key_of(const Invocation& invocation);

// Whether the variables, buffers and flags are as the program found them. It lists this call's.
bool find_leaves(const Program& program, std::span<const Tensor> arguments,
                 pool::Vector<Node*>& leaves);

// Whether one leaf is there twice, where the program takes it to be two.
bool has_repeats(const Program& program, std::span<Node* const> leaves);

}  // namespace gradus::detail
