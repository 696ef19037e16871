// The further losses, the optimizers' options, schedules and fit. Figures of 15 digits are PyTorch
// 2.10's, in f64.
#include <cmath>
#include <gradus/extend.hpp>

#include "nn/check_layer.hpp"

namespace gradus::test {
namespace {

TEST_CASE("each loss gives PyTorch's figure, has two derivatives and compiles") {
  const Tensor angles = reshape(arange(12, f64), {3, 4});
  const Tensor x = variable(2 * sin(angles)), y = variable(cos(angles)),
               p = variable(softmax(y, 1));
  const Tensor w = tensor({0.5, 1, 2, 3}), labels = tensor({3, -100, 0}, i64),
               signs = sign(detach(y));
  const auto check = [&](double want, const std::function<Tensor()>& loss) {
    INFO(want);
    check_layer(loss, Tensor(want), {x, y, p});
  };
  check(1.40859323004716, [&] { return nn::l1_loss(x, y); });
  check(0.750307243408343, [&] { return nn::huber_loss(x, y, {.delta = 0.7}); });
  check(6.68484373426761, [&] { return nn::gaussian_nll_loss(x, y, p, {.full = true}); });
  check(5.85896688810967, [&] { return nn::gaussian_nll_loss(x, y, select(p, 1, 0)); });
  check(-1.33828535347381,
        [&] { return nn::kl_div(x, p, {.reduction = nn::Reduction::batchmean}); });
  check(0.378763394122282, [&] { return nn::kl_div(x, y, {.log_target = true}); });
  check(1.44837069102724, [&] { return nn::hinge_loss(x, signs); });
  check(0.194971867041891, [&] { return nn::hinge_embedding_loss(x, signs, {.margin = 0.5}); });
  check(5.29834287176139,
        [&] { return nn::multi_margin_loss(x, tensor({3, 1, 0}, u8), {.p = 2, .weight = w}); });
  check(-0.524593798566453, [&] { return nn::nll_loss(x, labels, {.weight = w}); });
  check(2.10725673915977,
        [&] { return nn::cross_entropy(x, labels, {.weight = w, .label_smoothing = 0.2}); });
  check(3.49494579675341,
        [&] { return nn::cross_entropy(x, p, {.weight = w, .label_smoothing = 0.2}); });
  check(1.53349680616368, [&] { return nn::binary_cross_entropy(sigmoid(x), p, {.weight = w}); });
  check(2.08188269750121,
        [&] { return nn::binary_cross_entropy_with_logits(x, p, {.weight = w, .pos_weight = w}); });
}

TEST_CASE("losses stay finite where a term has no weight") {
  const Tensor x = variable(tensor({{0, -infinity}}, f64)), ignored = tensor({-100}, i64);
  const Tensor nothing =
      nn::kl_div(x, tensor({{1, 0}})) + nn::nll_loss(x, ignored) +
      nn::cross_entropy(x, ignored, {.weight = ones({2}), .label_smoothing = 0.1}) +
      nn::cross_entropy(x, tensor({1}, i64), {.weight = tensor({1, 0})});
  CHECK(equal(nothing, {0}));
  CHECK(equal(grad(nothing, x), {-0.5, 0}));

  const Tensor variance = variable(0.0),
               floored = nn::gaussian_nll_loss(Tensor(1.0), Tensor(0.0), variance, {.eps = 0.5});
  CHECK(near(stack({floored, grad(floored, variance)}), {1 + std::log(0.5) / 2, -1}));
}

TEST_CASE("a loss refuses what does not fit") {
  const Tensor x = ones({2, 3}), labels = tensor({0, 3}, i64);
  CHECK_ERROR(nn::l1_loss(x, ones({3})), "l1_loss", "[2, 3]", "[3]", "fitting.cpp");
  CHECK_ERROR(nn::l1_loss(x, x, {.reduction = nn::Reduction::batchmean}), "l1_loss", "kl_div");
  CHECK_ERROR(nn::huber_loss(x, x, {.delta = 0}), "huber_loss", "delta");
  CHECK_ERROR(nn::gaussian_nll_loss(x, x, ones({3})), "gaussian_nll_loss", "[2, 1]", "[3]");
  CHECK_ERROR(nn::gaussian_nll_loss(x, x, -x), "gaussian_nll_loss", "negative");
  CHECK_ERROR(nn::hinge_loss(x, 0 * x), "hinge_loss", "-1 or 1");
  CHECK_ERROR(nn::nll_loss(x, labels), "nll_loss", "3, at position 1");
  CHECK_ERROR(nn::nll_loss(x, x), "nll_loss", "i64 labels [2]");
  CHECK_ERROR(nn::multi_margin_loss(x, -labels), "multi_margin_loss", "-3, at position 1");
  CHECK_ERROR(nn::multi_margin_loss(x, labels, {.p = 3}), "1 or 2");
  CHECK_ERROR(nn::cross_entropy(x, x, {.weight = ones({2})}), "weight", "[3]", "[2]");
  CHECK_ERROR(nn::cross_entropy(x, x, {.label_smoothing = 2}), "label_smoothing", "[0, 1]");
  CHECK_ERROR(nn::binary_cross_entropy(x, x, {.weight = ones({1, 2, 3})}), "weight", "broadcast");
}

TEST_CASE("optimizers, groups, schedules and clipping follow PyTorch's path, eager or compiled") {
  const bool compiled = GENERATE(false, true);
  const Tensor a = variable(zeros({2}, f64)), b = variable(zeros({1}, f64));
  const auto after_ten = [&](
                             const nn::Optimizer& optimizer,
                             const std::function<void()>& before = [] {},
                             const std::function<void()>& after = [] {}) {
    a.assign(tensor({1, -2}));
    b.assign(0.5);
    const auto step = [&] {
      optimizer.zero_grad();
      const Tensor w = cat({a, b});
      sum(sin(w) * tensor({1, 2, 3}) + w * w).backward();
      before();
      optimizer.step();
      after();
    };
    const auto fast = compile(step);
    for (int i = 0; i < 10; ++i) compiled ? fast() : step();
    return cat({a, b});
  };
  CHECK(near(after_ten(nn::SGD({a, b}, {.lr = 0.05, .momentum = 0.9, .nesterov = true})),
             {-0.837796965433794, -0.624747956707138, -0.864865483616279}));
  CHECK(near(after_ten(nn::SGD({a, b}, {.lr = 0.05, .momentum = 0.9, .dampening = 0.3})),
             {-1.16328786377934, 0.0957663019938907, -1.42431790207918}));
  CHECK(near(after_ten(nn::Adam({a, b}, {.lr = 0.3, .betas = {0.9, 0.5}, .amsgrad = true})),
             {-0.907180353596578, -0.272655908107468, -1.36679135181037}));
  CHECK(near(after_ten(nn::AdamW({{.params = {a}}, {.params = {b}, .lr = 0.2, .weight_decay = 0}},
                                 {.lr = 0.1, .weight_decay = 0.5})),
             {-0.160858419131525, -0.539148682464862, -1.24683417795353}));
  CHECK(near(after_ten(nn::RMSprop({a, b})),
             {0.520210480070429, -1.53825125789259, 0.00956949214464678}));
  CHECK(near(after_ten(nn::RMSprop(
                 {a, b}, {.alpha = 0.9, .weight_decay = 0.1, .momentum = 0.5, .centered = true})),
             {0.607397481914172, -1.61680196375052, 0.100714954336843}));
  CHECK(near(
      after_ten(nn::Adagrad(
          {a, b},
          {.lr = 0.3, .lr_decay = 0.1, .weight_decay = 0.1, .initial_accumulator_value = 0.5})),
      {0.0263311476481289, -1.0950931234497, -0.507709234257386}));

  const nn::SGD plain({{.params = {a}}, {.params = {b}, .lr = 0.05}}, {.lr = 0.1});
  CHECK(near(after_ten(plain, [&] { nn::clip_grad_norm_({a, b, a}, 3); }),
             {-0.195202909229038, -0.788266068246466, -0.559592393683985}));
  CHECK(near(after_ten(plain, [&] { nn::clip_grad_value_({a, b}, 2); }),
             {-0.302778633876117, -0.774456151014412, -0.498159149100433}));
  const nn::StepLR stairs(plain, 3, 0.5);
  CHECK(near(after_ten(
                 plain, [] {}, [&] { stairs.step(); }),
             {0.010992559694027, -0.864886998305393, -0.331839594448183}));
  const nn::SequentialLR warm(plain,
                              {nn::LinearLR(plain, {.start_factor = 0.1, .total_iters = 3}),
                               nn::CosineAnnealingLR(plain, 7, 0.01)},
                              {3});
  CHECK(near(after_ten(
                 plain, [] {}, [&] { warm.step(); }),
             {-0.00372347653549997, -0.860618185034086, -0.381230650696774}));
  CHECK(is_near(plain.lr(1), 0.01, 1e-15));
}

TEST_CASE("AdamW shrinks the weights directly, and can spare the biases") {
  const nn::Linear layer(1, 1, {.dtype = f64});
  for (const Tensor& each : layer.parameters()) {
    each.assign(4);
    each.set_grad(0 * each);
  }
  nn::AdamW(nn::decay_only_weights(layer), {.lr = 0.1, .weight_decay = 0.5}).step();
  CHECK(near(cat({layer.weight[0], layer.bias}), {3.8, 4}));
}

TEST_CASE("a gradient whose square overflows f32 is clipped, not lost") {
  const Tensor w = variable(zeros({2}));
  w.set_grad(tensor({3e30, 4e30}));
  CHECK(near(nn::clip_grad_norm_({w}, 1), {5e30}, 1e-6));
  CHECK(near(w.grad(), {0.6, 0.8}, 1e-6));
}

TEST_CASE("L-BFGS follows PyTorch's path down Rosenbrock's valley, and reaches the bottom") {
  const Tensor w = variable(zeros({2}, f64));
  int calls_left = 1000;
  const auto closure = [&] {
    if (--calls_left == 0) throw Error("out of calls");
    w.zero_grad();
    Tensor loss = square(1 - w[0]) + 100 * square(w[1] - square(w[0]));
    loss.backward();
    return loss;
  };
  const auto after_steps = [&](int steps, nn::LineSearch search) {
    w.assign(tensor({-1.2, 1}, f64));
    const nn::LBFGS optimizer({w}, {.max_iter = 5, .history_size = 3, .line_search_fn = search});
    CHECK(near(optimizer.step(closure), {24.2}));
    calls_left = 3;  // a step that fails leaves no trace
    CHECK_ERROR(optimizer.step(closure), "out of calls");
    for (int step = 1; step < steps; ++step) optimizer.step(closure);
    return detach(w);
  };
  CHECK(near(after_steps(2, nn::LineSearch::none), {-0.936126804057489, 0.909217229229185}));
  CHECK(
      near(after_steps(2, nn::LineSearch::strong_wolfe), {-0.680175333418291, 0.435331278731806}));
  CHECK(near(after_steps(20, nn::LineSearch::strong_wolfe), {1, 1}, 1e-4));

  // The first try lands at a negative x, where the loss is NaN.
  const Tensor x = variable(0.5);
  nn::LBFGS({x}, {.line_search_fn = nn::LineSearch::strong_wolfe}).step([&] {
    x.zero_grad();
    Tensor loss = 10 * x - log(x);
    loss.backward();
    return loss;
  });
  CHECK(near(x, {0.1}, 1e-5));
}

TEST_CASE("impossible settings of optimizers and schedules are refused") {
  const Tensor w = variable(1.0);
  const nn::SGD plain({w}, {.lr = 0.5});
  CHECK_ERROR(nn::SGD({w}, {.nesterov = true}), "SGD", "momentum");
  CHECK_ERROR(nn::SGD({w}, {.momentum = 0.9, .dampening = 0.1, .nesterov = true}), "dampening");
  CHECK_ERROR(nn::AdamW({w}, {.weight_decay = -1}), "AdamW", "weight_decay", "fitting.cpp");
  CHECK_ERROR(nn::Adam({{.params = {w}}, {.params = {w}}}), "Adam", "group 0", "group 1");
  CHECK_ERROR(nn::Adam({{.params = {w}, .lr = -1}}), "Adam", "lr", "-1");
  CHECK_ERROR(nn::RMSprop({w}, {.alpha = 1}), "RMSprop", "alpha");
  CHECK_ERROR(nn::Adagrad({w}, {.lr_decay = -1}), "Adagrad", "lr_decay");
  CHECK_ERROR(nn::LBFGS({w}, {.max_iter = 0}), "LBFGS", "max_iter");
  CHECK_ERROR(nn::LBFGS({w}).step([&] { return w * w; }), "LBFGS", "backward");
  CHECK_ERROR(plain.set_lr(1, 1), "group 1");
  CHECK_ERROR(nn::clip_grad_norm_({w}, -1), "clip_grad_norm_", "max_norm");
  CHECK_ERROR(nn::StepLR(plain, 0), "StepLR", "step_size", "fitting.cpp");
  CHECK_ERROR(nn::CosineAnnealingLR(plain, 0), "CosineAnnealingLR", "t_max");
  CHECK_ERROR(nn::LinearLR(plain, {.start_factor = 2}), "LinearLR", "start_factor");
  CHECK_ERROR(nn::SequentialLR(plain, {}, {}), "SequentialLR", "1 schedulers");
  CHECK(plain.lr() == 0.5);
}

// It gives its level whatever the input, and counts its calls in training mode.
struct Level : nn::Module {
  Tensor level = parameter("level", zeros({1}, f64));
  Tensor calls = buffer("calls", tensor(0, i64));

  Tensor forward(const Tensor& x) const override {
    if (is_training()) calls.assign(calls + 1);
    return expand(level, x.shape());
  }
};

TEST_CASE("fit stops early, and goes back to the best parameters and buffers") {
  // Each step halves the way to 8: 4, 6, 7, 7.5. The validation rows are best fitted by 6.
  const Level model;
  model.eval();
  const Tensor x = zeros({3}, f64), held_out = tensor({5, 6, 7, 6}, f64);
  const nn::History history = nn::fit(
      model, nn::SGD(model.parameters(), {.lr = 0.25}),
      [&](auto input, auto target) { return nn::mse_loss(model(input), target); }, {x, x + 8},
      {.batch_size = 3,
       .validation = {held_out, held_out},
       .metric = [&](auto input, auto target) { return mean(target - model(input)); },
       .patience = 2,
       .compile = GENERATE(false, true),
       .progress = false});
  CHECK(near(from_span(history.loss, {4}), {64, 16, 4, 1}));
  CHECK(near(from_span(history.validation_loss, {4}), {4.5, 0.5, 1.5, 2.75}));
  CHECK(near(from_span(history.metric, {4}), {2, 0, -1, -1.5}));
  CHECK(history.best_epoch == 1);
  CHECK(near(model.level, {6}));
  CHECK(equal(model.calls, {2}));
  CHECK_FALSE(model.is_training());
}

TEST_CASE("fit clips, follows a schedule, drives L-BFGS, and refuses what it cannot do") {
  const Level model;
  const nn::SGD optimizer(model.parameters(), {.lr = 1});
  const nn::Objective loss = [&](auto x, auto y) { return nn::mse_loss(model(x), y); };
  const nn::Batch data = {zeros({5}), full({5}, 100)};
  nn::fit(model, optimizer, loss, data,
          {.epochs = 3,
           .batch_size = 2,
           .drop_last = true,
           .schedule = nn::StepLR(optimizer, 1, 0.5),
           .max_grad_norm = 1,
           .progress = false});
  CHECK(near(model.level, {2 * (1 + 0.5 + 0.25)}, 1e-7));
  nn::fit(model, nn::LBFGS(model.parameters()), loss, data, {.epochs = 1, .progress = false});
  CHECK(near(model.level, {100}));

  CHECK_ERROR(nn::fit(model, optimizer, loss, data, {.patience = 1}), "fit", "validation");
  CHECK_ERROR(nn::fit(model, optimizer, loss, data, {.drop_last = true}), "fit", "no batch");
  CHECK_ERROR(nn::fit(model, optimizer, loss, {zeros({5}), zeros({4})}), "fit", "[4]",
              "fitting.cpp");
  CHECK_ERROR(nn::fit(
                  model, optimizer, [&](auto x, auto) { return model(x); }, data),
              "fit", "one number", "fitting.cpp");
  CHECK(near(model.level, {100}));
  CHECK_ERROR(nn::fit(model, optimizer, loss, {data.input, data.target / 0}), "fit", "inf",
              "epoch 1");
}

TEST_CASE("fit does not take a step whose loss is finite but whose gradient is not") {
  const bool compiled = GENERATE(false, true);
  const nn::Linear model(1, 1, {.bias = false, .dtype = f64});
  // The first row takes the weight from 4 to 3, where the second row's root has no finite slope.
  const auto loss = [&](auto x, auto y) { return sum(sqrt(model(x) - y)); };
  const auto fit_with = [&](const nn::Optimizer& optimizer, double start,
                            std::optional<double> limit) {
    model.weight.assign(start);
    nn::fit(model, optimizer, loss, {ones({2, 1}, f64), tensor({{start == 4 ? 0 : 3}, {3}}, f64)},
            {.epochs = 1,
             .batch_size = 1,
             .shuffle = false,
             .max_grad_norm = limit,
             .compile = compiled,
             .progress = false});
  };
  const nn::SGD descent(model.parameters(), {.lr = 4, .momentum = 0.5});
  CHECK_ERROR(fit_with(descent, 4, {}), "gradient became inf", "not taken");
  CHECK(equal(model.weight, {3}));
  CHECK(equal(descent.state().back().tensor, {0.25}));
  CHECK_ERROR(fit_with(nn::Adam(model.parameters()), 3, 1), "gradient", "nan", "not taken");
  CHECK(equal(model.weight, {3}));
  CHECK_ERROR(fit_with(nn::LBFGS(model.parameters()), 3, {}), "gradient became inf");
  CHECK(equal(model.weight, {3}));
}

}  // namespace
}  // namespace gradus::test
