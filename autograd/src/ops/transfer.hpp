// Moving tensors between devices.
#pragma once

#include "graph/op.hpp"

namespace gradus::detail {

// `t` itself if it is on `device`, and else a copy there.
Tensor moved_to(Tensor t, Device device);

// `number` in every place of an array with the shape, the dtype and the device of `form`.
Tensor filled_like(const View& form, Number number);

bool is_transfer(const Op& op);

}  // namespace gradus::detail
