// Softmax and its cross-entropy, each in one pass over the logits.
#pragma once

#include "base/view.hpp"

namespace gradus::detail::kernels {

// The softmax along the last axis, or its logarithm, into the dense `out`.
void softmax(const View& logits, bool takes_log, const View& out);

// The gradient by the logits, from that `result` and its gradient.
void softmax_gradient(const View& result, const View& upstream, bool takes_log, const View& out);

// With no `upstream`, the loss of each row; with one, the gradient by the logits. Fails on a label
// that is neither a class nor `ignored`.
void cross_entropy(const View& logits, const View& labels, Index ignored, const View* upstream,
                   const View& out);

}  // namespace gradus::detail::kernels
