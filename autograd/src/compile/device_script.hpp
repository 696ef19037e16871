// The part of a program that runs on a device, as a script for it.
#pragma once

#include "compile/placement.hpp"
#include "kernels/script.hpp"

namespace gradus::detail {

// Its buffers are numbered as the program's values are. Null if the program stays on the CPU.
std::unique_ptr<kernels::Script> device_script(const Program& program, const Placement& placement);

}  // namespace gradus::detail
