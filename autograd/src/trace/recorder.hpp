// Recording a function as a program.
#pragma once

#include <gradus/tree.hpp>

#include "trace/program.hpp"

namespace gradus::detail {

// Runs `f` on stand-ins for `arguments` and for every variable and buffer that it meets. Nothing
// outside changes, not even the random stream.
Program record(const ListFunction& f, std::span<const Tensor> arguments);

// The program that this thread's ops go straight into, or null.
Program* program_being_recorded();

}  // namespace gradus::detail
