// What the compiler may know of the ops that follow indices.
#pragma once

#include "graph/op.hpp"

namespace gradus::detail {

bool is_gather(const Op& op);
bool is_scatter(const Op& op);

// A scatter of a gather, both of whole rows of floats, with no array in between. Inputs: the rows,
// the gather's indices and the scatter's. Attributes: the scatter's. It has no derivative.
const Op& gather_scatter_op();

}  // namespace gradus::detail
