// Cross-entropy from logits, against labels or against probabilities.
#include <gradus/extend.hpp>
#include <gradus/nn/losses.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>

#include "checks.hpp"
#include "losses/reduction.hpp"

namespace gradus::nn {
namespace {

int class_axis(int rank) { return rank == 1 ? 0 : 1; }

Shape without_class_axis(const Shape& logits) {
  Shape rest;
  for (int axis = 0; axis < logits.rank(); ++axis) {
    if (axis != class_axis(logits.rank())) rest.push_back(logits[axis]);
  }
  return rest;
}

void require_fit(const Tensor& logits, const Tensor& target) {
  detail::require_floating("the logits", logits.dtype());
  const Shape shape = logits.shape();
  if (shape.rank() == 0) extend::fail("the logits are a scalar, with no axis of classes");
  const Shape labels = without_class_axis(shape);
  if (target.dtype() == boolean ||
      target.shape() != (is_floating(target.dtype()) ? shape : labels)) {
    extend::fail(
        "logits {} need i64 labels {} or floating-point probabilities {}, but the target is {} {}",
        shape, labels, shape, target.dtype(), target.shape());
  }
}

// One loss for each label. The fused op takes rows, so other layouts put their classes last.
Tensor label_losses(const Tensor& logits, const Tensor& labels, std::int64_t ignored) {
  const int rank = logits.rank();
  if (rank == 2) return extend::softmax_cross_entropy(logits, labels, ignored);
  Tensor rows = logits;
  for (int axis = class_axis(rank); axis + 1 < rank; ++axis) rows = transpose(rows, axis, axis + 1);
  rows = reshape(rows, {labels.numel(), rows.shape()[-1]});
  return reshape(label_losses(rows, reshape(labels, {labels.numel()}), ignored), labels.shape());
}

}  // namespace

Tensor cross_entropy(const Tensor& logits, const Tensor& target, CrossEntropyOptions options,
                     Location where) {
  const extend::Call call("cross_entropy", where);
  require_fit(logits, target);

  if (is_floating(target.dtype())) {
    // A class of probability 0 adds nothing, even if its logit is -inf.
    const int axis = class_axis(logits.rank());
    const Tensor terms = extend::chain_product(target, log_softmax(logits, axis));
    return detail::reduce_losses(-sum(terms, axis), options.reduction);
  }

  const Tensor labels = target.dtype() == i64 ? target : target.to(i64);
  const Tensor losses = label_losses(logits, labels, options.ignore_index);
  if (options.reduction != Reduction::mean) return detail::reduce_losses(losses, options.reduction);
  return sum(losses) / maximum(sum(labels != options.ignore_index), 1);
}

}  // namespace gradus::nn
