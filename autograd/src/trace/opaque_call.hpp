// A user's function that reads raw values, as an op of a program.
#pragma once

#include <gradus/tree.hpp>
#include <memory>

#include "graph/op.hpp"

namespace gradus::detail {

// The op that gives result number `which` of `function`, in the form that `example` has.
std::shared_ptr<const Op> opaque_call(ListFunction function, std::size_t which,
                                      const View& example);

}  // namespace gradus::detail
