// Softmax cross-entropy and its gradient, each in one pass over the logits.
#pragma once

#include "base/view.hpp"

namespace gradus::detail::kernels {

// With no `upstream`, the loss of each row; with one, the gradient by the logits. Fails on a label
// that is neither a class nor `ignored`.
void cross_entropy(const View& logits, const View& labels, Index ignored, const View* upstream,
                   const View& out);

}  // namespace gradus::detail::kernels
