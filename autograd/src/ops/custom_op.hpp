// What transforms need of the general family.
#pragma once

#include <gradus/custom_op.hpp>

#include "graph/op.hpp"

namespace gradus::detail {

// The definition of an op that `wraps_value`.
const CustomRule& rule_of(const Op& op);

// A node of the custom `op` on `inputs`, whose value was computed beforehand.
Tensor stand_for(const std::shared_ptr<const Op>& op, const Tensor& value, Tensors inputs);

}  // namespace gradus::detail
