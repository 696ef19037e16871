// Reducing the rows that share an index, for layers on graphs. `index_add` gives their sum.
#pragma once

#include <gradus/tensor.hpp>

namespace gradus::extend {

/// For each i below `count`, the elementwise maximum of the rows of `source` whose i64 index is i,
/// and -inf if there is none. The result is untracked.
Tensor segment_max(const Tensor& source, const Tensor& indices, Integer count,
                   Location where = Location::current());

}  // namespace gradus::extend
