// Loss functions. None of them broadcasts: shapes that do not fit are an error.
#pragma once

#include <cstdint>
#include <gradus/tensor.hpp>

namespace gradus::nn {

/// What a loss returns: one value for each element or label, their mean, or their sum.
enum class Reduction : std::uint8_t { none, mean, sum };

/// Options of the losses that compare element by element.
struct LossOptions {
  Reduction reduction = Reduction::mean;
};

/// Options of `cross_entropy`.
struct CrossEntropyOptions {
  std::int64_t ignore_index = -100;  ///< A label that adds no loss and does not count in the mean.
  Reduction reduction = Reduction::mean;
};

/// (input - target)^2, for tensors of one shape.
Tensor mse_loss(const Tensor& input, const Tensor& target, LossOptions options = {},
                Location where = Location::current());

/// -y log(p) - (1 - y) log(1 - p), for probabilities p and targets y of one shape. Each logarithm
/// stops at -100, and a p outside [0, 1] is an error.
Tensor binary_cross_entropy(const Tensor& input, const Tensor& target, LossOptions options = {},
                            Location where = Location::current());

/// The same with p = sigmoid(logits), but accurate for logits of any size.
Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        LossOptions options = {},
                                        Location where = Location::current());

/// -log softmax(logits) at the target, for logits [classes], [n, classes] or [n, classes, ...].
/// `target` is either integer labels, shaped like the logits without the class axis, or
/// floating-point probabilities, shaped like the logits. The mean over no labels is 0.
Tensor cross_entropy(const Tensor& logits, const Tensor& target, CrossEntropyOptions options = {},
                     Location where = Location::current());

}  // namespace gradus::nn
