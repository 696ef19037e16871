// Every loss, in every reduction.
#include "subject.hpp"

namespace conformance {
namespace {

void add_losses(const std::string& suffix, nn::Reduction r, Subjects& all) {
  using namespace nn;
  using X = const Tensors&;
  const auto add = [&](const std::string& name, const std::function<Tensor(X)>& f) {
    all.emplace(name + ':' + suffix, function(f));
  };
  add("mse_loss", [=](X x) { return mse_loss(x[0], x[1], {.reduction = r}); });
  add("l1_loss", [=](X x) { return l1_loss(x[0], x[1], {.reduction = r}); });
  add("huber_loss", [=](X x) { return huber_loss(x[0], x[1], {.reduction = r}); });
  add("huber_loss/delta",
      [=](X x) { return huber_loss(x[0], x[1], {.reduction = r, .delta = 0.3}); });
  add("gaussian_nll_loss",
      [=](X x) { return gaussian_nll_loss(x[0], x[1], 1 + exp(x[2]), {.reduction = r}); });
  add("gaussian_nll_loss/row", [=](X x) {
    return gaussian_nll_loss(x[0], x[1], exp(x[2]), {.full = true, .eps = 1, .reduction = r});
  });
  add("kl_div", [=](X x) { return kl_div(x[0], softmax(x[1], 1), {.reduction = r}); });
  add("kl_div/log_target", [=](X x) {
    return kl_div(x[0], log_softmax(x[1], 1), {.reduction = r, .log_target = true});
  });
  add("hinge_loss", [=](X x) { return hinge_loss(x[0], x[1], {.reduction = r}); });
  add("hinge_embedding_loss",
      [=](X x) { return hinge_embedding_loss(x[0], x[1], {.reduction = r}); });
  add("multi_margin_loss", [=](X x) { return multi_margin_loss(x[0], x[1], {.reduction = r}); });
  add("multi_margin_loss/options", [=](X x) {
    return multi_margin_loss(x[0], x[1], {.p = 2, .margin = 0.5, .weight = x[2], .reduction = r});
  });
  add("binary_cross_entropy", [=](X x) {
    return binary_cross_entropy(sigmoid(x[0]), x[1], {.weight = x[2], .reduction = r});
  });
  add("binary_cross_entropy_with_logits", [=](X x) {
    return binary_cross_entropy_with_logits(
        x[0], x[1], {.weight = x[2], .reduction = r, .pos_weight = 2 * x[2]});
  });
  add("nll_loss", [=](X x) { return nll_loss(x[0], x[1], {.reduction = r}); });
  add("nll_loss/options", [=](X x) {
    return nll_loss(x[0], x[1], {.weight = x[2], .ignore_index = 1, .reduction = r});
  });
  add("cross_entropy", [=](X x) { return cross_entropy(x[0], x[1], {.reduction = r}); });
  add("cross_entropy/weight",
      [=](X x) { return cross_entropy(x[0], x[1], {.weight = x[2], .reduction = r}); });
  add("cross_entropy/smoothing",
      [=](X x) { return cross_entropy(x[0], x[1], {.reduction = r, .label_smoothing = 0.2}); });
  add("cross_entropy/options", [=](X x) {
    return cross_entropy(
        x[0], x[1], {.weight = x[2], .ignore_index = 1, .reduction = r, .label_smoothing = 0.2});
  });
  add("cross_entropy/soft",
      [=](X x) { return cross_entropy(x[0], softmax(x[1], 1), {.reduction = r}); });
  add("cross_entropy/soft_options", [=](X x) {
    return cross_entropy(x[0], x[1], {.weight = x[2], .reduction = r, .label_smoothing = 0.2});
  });
}

Subjects losses() {
  Subjects all;
  add_losses("none", nn::Reduction::none, all);
  add_losses("mean", nn::Reduction::mean, all);
  add_losses("sum", nn::Reduction::sum, all);
  all.emplace("kl_div:batchmean", function([](const Tensors& x) {
                return nn::kl_div(x[0], x[1], {.reduction = nn::Reduction::batchmean});
              }));
  return all;
}

const bool has_losses = register_subjects(losses);

}  // namespace
}  // namespace conformance
