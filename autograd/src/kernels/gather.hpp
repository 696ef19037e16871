// Picking entries along an axis by position, and the transpose of that.
#pragma once

#include "base/view.hpp"

namespace gradus::detail::kernels {

// out[..., i, ...] = in[..., indices[i], ...]. Fails on an index out of range.
void index_select(const View& in, Index axis, const View& indices, const View& out);

// out[..., indices[i], ...] += in[..., i, ...], on floats. Fails on an index out of range.
void index_add(const View& in, Index axis, const View& indices, const View& out);

}  // namespace gradus::detail::kernels
