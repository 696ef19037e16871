// The first pass: the same program, with less to do.
#pragma once

#include "trace/program.hpp"

namespace gradus::detail {

// Drops copies that change nothing, computes what is constant, shares what is computed twice, and
// leaves out what no output needs.
Program simplify(const Program& program);

}  // namespace gradus::detail
