// Optimizers, schedules and clipping, each training a small network.
#include "subject.hpp"

namespace conformance {
namespace {

nn::ParameterGroups two_groups(const Tensors& leaves) {
  return {{.params = {leaves[0]}},
          {.params = Tensors(leaves.begin() + 1, leaves.end()), .lr = 0.05, .weight_decay = 0}};
}

Subject trained(const std::function<Stepper(const Tensors&)>& trainer) {
  Subject subject = layer(nn::MLP({3, 4, 2}, nn::Tanh{}));
  subject.trainer = trainer;
  return subject;
}

Subject scheduled(const std::function<nn::LRScheduler(const nn::Optimizer&)>& make) {
  return trained([=](const Tensors& leaves) {
    const nn::SGD optimizer(two_groups(leaves), {.lr = 0.1});
    return [step = stepping(optimizer), schedule = make(optimizer)](const Closure& closure) {
      Tensor loss = step(closure);
      schedule.step();
      return loss;
    };
  });
}

Subject clipped(void (*clip)(const Tensors&)) {
  return trained([=](const Tensors& leaves) {
    return [=, step = stepping(nn::SGD(two_groups(leaves), {.lr = 0.1}))](const Closure& closure) {
      return step([&] {
        Tensor loss = closure();
        clip(leaves);
        return loss;
      });
    };
  });
}

// On a loss that is not convex, L-BFGS would magnify each rounding.
Subject quasi_newton(nn::LBFGSOptions options) {
  Subject subject = layer(nn::Linear(8, 4), [](const nn::Linear& m, const Tensors& x) {
    return mean(cosh(m(x[0]) - 1));
  });
  subject.trainer = [=](const Tensors& leaves) {
    return [optimizer = nn::LBFGS(leaves, options)](const Closure& closure) {
      return optimizer.step(closure);
    };
  };
  subject.step_compiles = false;
  return subject;
}

Subjects optimizers() {
  constexpr auto wolfe = nn::LineSearch::strong_wolfe;
  using W = const Tensors&;
  using O = const nn::Optimizer&;
  return {
      {"SGD", trained([](W w) { return stepping(nn::SGD(w, {.lr = 0.1})); })},
      {"SGD/momentum",
       trained([](W w) { return stepping(nn::SGD(w, {.momentum = 0.9, .weight_decay = 0.1})); })},
      {"SGD/nesterov", trained([](W w) {
         return stepping(nn::SGD(w, {.lr = 0.05, .momentum = 0.9, .nesterov = true}));
       })},
      {"SGD/dampening", trained([](W w) { return stepping(nn::SGD(w, {0.05, 0.9, 0.3, 0.1})); })},
      {"Adam/amsgrad",
       trained([](W w) { return stepping(nn::Adam(w, {0.2, {0.8, 0.5}, 1e-3, 0.1, true})); })},
      {"AdamW/amsgrad",
       trained([](W w) { return stepping(nn::AdamW(w, {0.2, {0.8, 0.5}, 1e-3, 0.1, true})); })},
      {"Adam", trained([](W w) { return stepping(nn::Adam(w)); })},
      {"Adam/options",
       trained([](W w) { return stepping(nn::Adam(w, {0.05, {0.8, 0.9}, 1e-3, 0.1})); })},
      {"AdamW", trained([](W w) { return stepping(nn::AdamW(w)); })},
      {"AdamW/options",
       trained([](W w) { return stepping(nn::AdamW(w, {0.05, {0.8, 0.9}, 1e-3, 0.1})); })},
      {"AdamW/groups",
       trained([](W w) { return stepping(nn::AdamW(two_groups(w), {.weight_decay = 0.5})); })},
      {"RMSprop", trained([](W w) { return stepping(nn::RMSprop(w)); })},
      {"RMSprop/options",
       trained([](W w) { return stepping(nn::RMSprop(w, {0.02, 0.9, 1e-3, 0.1, 0.5, true})); })},
      {"Adagrad", trained([](W w) { return stepping(nn::Adagrad(w)); })},
      {"Adagrad/options",
       trained([](W w) { return stepping(nn::Adagrad(w, {0.1, 0.2, 0.1, 0.5, 1e-3})); })},
      {"StepLR", scheduled([](O o) { return nn::StepLR(o, 3); })},
      {"CosineAnnealingLR", scheduled([](O o) { return nn::CosineAnnealingLR(o, 7, 0.01); })},
      {"LinearLR", scheduled([](O o) { return nn::LinearLR(o); })},
      {"SequentialLR", scheduled([](O o) {
         return nn::SequentialLR(o, {nn::LinearLR(o, {0.1, 1, 4}), nn::CosineAnnealingLR(o, 6)},
                                 {4});
       })},
      {"clip_grad_norm_", clipped([](W w) { nn::clip_grad_norm_(w, 1); })},
      {"clip_grad_value_", clipped([](W w) { nn::clip_grad_value_(w, 0.1); })},
      {"LBFGS", quasi_newton({.lr = 0.2, .max_iter = 2, .history_size = 4})},
      {"LBFGS/long_tries",
       quasi_newton({.lr = 6, .max_iter = 1, .max_eval = 10, .line_search_fn = wolfe})},
      {"LBFGS/short_tries",
       quasi_newton({.lr = 0.01, .max_iter = 1, .max_eval = 10, .line_search_fn = wolfe})},
  };
}

const bool has_optimizers = register_subjects(optimizers);

}  // namespace
}  // namespace conformance
