// A pass for several threads: a long sum over rows becomes one sum for each thread's own rows.
//
// A weight's gradient is such a sum, over the batch. Each thread then reads only what it has
// written itself, and just the small results pass between the cores.
#pragma once

#include "compile/schedule.hpp"

namespace gradus::detail {

// Returns the thread of each partial sum. If there is one, the other three arguments no longer
// describe the program.
Pins make_partial_sums(Program& program, const Placement& placement, const Fusion& fusion,
                       const Schedule& schedule);

}  // namespace gradus::detail
