// Loss functions. None of them broadcasts: shapes that do not fit are an error.
#pragma once

#include <cstdint>
#include <gradus/tensor.hpp>

namespace gradus::nn {

/// What a loss returns: one value for each element or label, their mean, or their sum. Only
/// `kl_div` takes `batchmean`, the sum divided by the number of rows.
enum class Reduction : std::uint8_t { none, mean, sum, batchmean };

/// Options of the losses that have no other.
struct LossOptions {
  Reduction reduction = Reduction::mean;
};

/// Options of `huber_loss`.
struct HuberOptions {
  Reduction reduction = Reduction::mean;
  double delta = 1;  ///< The size of error at which the square gives way to a line.
};

/// Options of `binary_cross_entropy`.
struct BinaryCrossEntropyOptions {
  Tensor weight{};  ///< Scales each element's loss. It broadcasts to the input.
  Reduction reduction = Reduction::mean;
};

/// Options of `binary_cross_entropy_with_logits`.
struct BinaryLogitsOptions {
  Tensor weight{};  ///< Scales each element's loss. It broadcasts to the logits.
  Reduction reduction = Reduction::mean;
  Tensor pos_weight{};  ///< The same, but only for the part of the loss that a target of 1 brings.
};

/// Options of `kl_div`.
struct KLDivOptions {
  Reduction reduction = Reduction::mean;  ///< `batchmean` gives the mean divergence of a row.
  bool log_target = false;                ///< The target holds logarithms too.
};

/// Options of `gaussian_nll_loss`.
struct GaussianNLLOptions {
  bool full = false;  ///< Adds the constant log(2 pi) / 2.
  double eps = 1e-6;  ///< A smaller variance counts as this, and keeps its gradient.
  Reduction reduction = Reduction::mean;
};

/// Options of `hinge_loss` and `hinge_embedding_loss`.
struct HingeOptions {
  double margin = 1;
  Reduction reduction = Reduction::mean;
};

/// Options of `multi_margin_loss`.
struct MultiMarginOptions {
  int p = 1;  ///< 2 squares each hinge.
  double margin = 1;
  Tensor weight{};  ///< [classes]: scales the loss of each row by its label's weight.
  Reduction reduction = Reduction::mean;
};

/// Options of `nll_loss`.
struct NLLOptions {
  Tensor weight{};  ///< [classes]: scales each label's loss, and its count in the mean.
  std::int64_t ignore_index = -100;  ///< A label that adds no loss and does not count in the mean.
  Reduction reduction = Reduction::mean;
};

/// Options of `cross_entropy`.
struct CrossEntropyOptions {
  Tensor weight{};  ///< [classes]: scales each class's loss, and a label's count in the mean.
  std::int64_t ignore_index = -100;  ///< A label that adds no loss and does not count in the mean.
  Reduction reduction = Reduction::mean;
  double label_smoothing = 0;  ///< The share of each target that is spread evenly over the classes.
};

/// (input - target)^2, for tensors of one shape.
Tensor mse_loss(const Tensor& input, const Tensor& target, LossOptions options = {},
                Location where = Location::current());

/// |input - target|.
Tensor l1_loss(const Tensor& input, const Tensor& target, LossOptions options = {},
               Location where = Location::current());

/// e^2 / 2 for an error e up to `delta`, and delta (|e| - delta / 2) beyond it.
Tensor huber_loss(const Tensor& input, const Tensor& target, HuberOptions options = {},
                  Location where = Location::current());

/// (log(variance) + (input - target)^2 / variance) / 2. The variance has the input's shape, or that
/// shape with a last size of 1 or without its last axis. A negative one is an error.
Tensor gaussian_nll_loss(const Tensor& input, const Tensor& target, const Tensor& variance,
                         GaussianNLLOptions options = {}, Location where = Location::current());

/// target * (log(target) - input), for an `input` of log-probabilities. A target of 0 adds nothing.
Tensor kl_div(const Tensor& input, const Tensor& target, KLDivOptions options = {},
              Location where = Location::current());

/// max(0, margin - target * input), as in a support vector machine. Each target is -1 or 1.
Tensor hinge_loss(const Tensor& input, const Tensor& target, HingeOptions options = {},
                  Location where = Location::current());

/// For an `input` of distances: itself where the target is 1, and max(0, margin - input) at -1.
Tensor hinge_embedding_loss(const Tensor& input, const Tensor& target, HingeOptions options = {},
                            Location where = Location::current());

/// -y log(p) - (1 - y) log(1 - p), for probabilities p and targets y of one shape. Each logarithm
/// stops at -100, and a p outside [0, 1] is an error.
Tensor binary_cross_entropy(const Tensor& input, const Tensor& target,
                            BinaryCrossEntropyOptions options = {},
                            Location where = Location::current());

/// The same with p = sigmoid(logits), but accurate for logits of any size.
Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        BinaryLogitsOptions options = {},
                                        Location where = Location::current());

/// -log softmax(logits) at the target, for logits [classes], [n, classes] or [n, classes, ...].
/// `target` is either integer labels, shaped like the logits without the class axis, or
/// floating-point probabilities, shaped like the logits. The mean over no labels is 0.
Tensor cross_entropy(const Tensor& logits, const Tensor& target, CrossEntropyOptions options = {},
                     Location where = Location::current());

/// -input at the label, for log-probabilities and labels that are shaped as in `cross_entropy`.
Tensor nll_loss(const Tensor& input, const Tensor& target, NLLOptions options = {},
                Location where = Location::current());

/// The hinge loss of several classes: the sum of max(0, margin - input[label] + input[other])^p
/// over the other classes, divided by the number of classes. The shapes are as in `cross_entropy`.
Tensor multi_margin_loss(const Tensor& input, const Tensor& target, MultiMarginOptions options = {},
                         Location where = Location::current());

}  // namespace gradus::nn
