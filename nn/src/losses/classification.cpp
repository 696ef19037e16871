// The losses that compare a score for each class with a label, or with probabilities.
#include <gradus/create.hpp>
#include <gradus/extend.hpp>
#include <gradus/indexing.hpp>
#include <gradus/nn/losses.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>
#include <optional>

#include "checks.hpp"
#include "losses/reduction.hpp"

namespace gradus::nn {
namespace {

// Scores and targets of any layout as rows, and the way back.
class ClassRows {
 public:
  ClassRows(const Tensor& input, const Tensor& target, const Tensor& weight,
            std::optional<std::int64_t> ignored, bool takes_probabilities) {
    detail::require_floating("the input", input.dtype());
    const Shape shape = input.shape();
    if (shape.rank() == 0) extend::fail("the input is a scalar, with no axis of classes");
    const int class_axis = shape.rank() == 1 ? 0 : 1;
    classes = shape[class_axis];
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (axis != class_axis) places_.push_back(shape[axis]);
    }

    const bool is_soft = takes_probabilities && is_floating(target.dtype());
    const bool is_label = target.dtype() == i64 || target.dtype() == u8;
    if (!(is_soft || is_label) || target.shape() != (is_soft ? shape : places_)) {
      extend::fail(
          "an input {} needs i64 labels {}{}, but the target is {} {}", shape, places_,
          takes_probabilities ? fmt::format(" or floating-point probabilities {}", shape) : "",
          target.dtype(), target.shape());
    }
    if (weight.defined() && weight.shape() != Shape{classes}) {
      extend::fail("weight must have the shape [{}], but has {}", classes, weight.shape());
    }
    if (weight.defined()) weight_ = weight.to(input.dtype());

    const auto as_rows = [&](const Tensor& t) {
      return t.rank() == 2 ? t : reshape(movedim(t, class_axis, -1), {places_.numel(), classes});
    };
    scores = as_rows(input);
    if (is_soft) {
      probabilities = as_rows(target);
    } else {
      labels = target.rank() == 1 ? target : reshape(target, {places_.numel()});
      if (labels.dtype() != i64) labels = labels.to(i64);
      if (ignored) counts_ = labels != *ignored;
    }
  }

  // Each row's score at its label, or 0 if that is ignored.
  [[nodiscard]] Tensor scores_at_labels() const {
    return if_counted(squeeze(gather(scores, 1, unsqueeze(if_counted(labels), 1)), 1));
  }

  // `t` [rows], with 0 where the label is ignored.
  [[nodiscard]] Tensor if_counted(const Tensor& t) const {
    return counts_.defined() ? where(counts_, t, 0) : t;
  }

  // `t` [rows, classes] times the classes' weights.
  [[nodiscard]] Tensor by_class(const Tensor& t) const {
    return weight_.defined() ? extend::chain_product(weight_, t) : t;
  }

  [[nodiscard]] Tensor reduce(const Tensor& losses, Reduction reduction) const {
    return detail::reduce_losses(places_.rank() == 1 ? losses : reshape(losses, places_),
                                 reduction);
  }

  // The weight of each row's label, or no tensor if the classes have none.
  [[nodiscard]] Tensor label_weights() const {
    if (!weight_.defined()) return {};
    return if_counted(gather(weight_, 0, if_counted(labels)));
  }

  // `reduce`, but in the mean each label counts by its weight, and the mean of none is 0.
  [[nodiscard]] Tensor reduce(const Tensor& losses, Reduction reduction,
                              const Tensor& weights) const {
    if (reduction != Reduction::mean) return reduce(losses, reduction);
    if (!weights.defined()) return sum(losses) / maximum(sum(counts_), 1);
    const Tensor total = sum(weights);
    return sum(losses) / where(total == 0, 1, total);
  }

  std::int64_t classes = 0;
  Tensor scores, probabilities;  // [rows, classes]
  Tensor labels;                 // [rows], where there are no probabilities

 private:
  Shape places_;  // the input's shape without its axis of classes
  Tensor weight_;
  Tensor counts_;  // whether each label is other than the one to ignore, if there is such a one
};

Tensor weighted(const Tensor& weights, const Tensor& losses) {
  return weights.defined() ? extend::chain_product(weights, losses) : losses;
}

}  // namespace

Tensor cross_entropy(const Tensor& logits, const Tensor& target, CrossEntropyOptions options,
                     Location where) {
  const extend::Call call("cross_entropy", where);
  const double smoothing = options.label_smoothing;
  detail::require_fraction("label_smoothing", smoothing);
  const ClassRows rows(logits, target, options.weight, options.ignore_index, true);
  const double even_share = smoothing / static_cast<double>(rows.classes);

  if (rows.probabilities.defined()) {
    const Tensor p =
        smoothing == 0 ? rows.probabilities : (1 - smoothing) * rows.probabilities + even_share;
    // A class of probability 0 adds nothing, even if its logit is -inf.
    const Tensor terms = extend::chain_product(rows.by_class(p), log_softmax(rows.scores, 1));
    return rows.reduce(-sum(terms, 1), options.reduction);
  }

  Tensor losses = extend::softmax_cross_entropy(rows.scores, rows.labels, options.ignore_index);
  const Tensor weights = rows.label_weights();
  losses = weighted(weights, losses);
  if (smoothing > 0) {
    const Tensor every_class = -sum(rows.by_class(log_softmax(rows.scores, 1)), 1);
    losses =
        extend::chain_product(1 - smoothing, losses) + rows.if_counted(even_share * every_class);
  }
  return rows.reduce(losses, options.reduction, weights);
}

Tensor nll_loss(const Tensor& input, const Tensor& target, NLLOptions options, Location where) {
  const extend::Call call("nll_loss", where);
  const ClassRows rows(input, target, options.weight, options.ignore_index, false);
  const Tensor losses = -rows.scores_at_labels(), weights = rows.label_weights();
  return rows.reduce(weighted(weights, losses), options.reduction, weights);
}

Tensor multi_margin_loss(const Tensor& input, const Tensor& target, MultiMarginOptions options,
                         Location where) {
  const extend::Call call("multi_margin_loss", where);
  if (options.p != 1 && options.p != 2) extend::fail("p must be 1 or 2, but is {}", options.p);
  detail::require_finite("margin", options.margin);
  const ClassRows rows(input, target, options.weight, std::nullopt, false);
  const Tensor label = unsqueeze(rows.labels, 1);
  const Tensor shortfall = relu(options.margin - gather(rows.scores, 1, label) + rows.scores);
  const Tensor hinges =
      gradus::where(label == arange(rows.classes).to(input.device()), 0, shortfall);
  const Tensor losses = mean(options.p == 1 ? hinges : square(hinges), 1);
  return rows.reduce(weighted(rows.label_weights(), losses), options.reduction);
}

}  // namespace gradus::nn
