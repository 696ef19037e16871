// A pass for several threads: a long sum over a batch becomes one sum for each thread's rows.
//
// A weight's gradient is such a sum. Each thread then reads only what it has computed itself, and
// just the small results pass between the cores.
#pragma once

#include "compile/schedule.hpp"

namespace gradus::detail {

// Returns whether it changed the program, after which the other three no longer describe it.
bool make_partial_sums(Program& program, const Placement& placement, const Fusion& fusion,
                       const Schedule& schedule);

}  // namespace gradus::detail
