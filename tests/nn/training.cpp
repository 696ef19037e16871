// Losses and optimizers. Figures of 15 digits are PyTorch 2.10's, in f64; the rest are by calculus.
#include <cmath>
#include <gradus/nn.hpp>
#include <numbers>

#include "support/check.hpp"

using namespace gradus;
using namespace gradus::test;
using nn::Reduction;
using std::numbers::ln2;

namespace {

Tensor exact(const Literal& values) { return tensor(values, f64); }
Tensor leaf(const Literal& values) { return variable(exact(values)); }
Tensor labels(const Literal& values) { return tensor(values, i64); }

template <class Loss>
void descend(const nn::Optimizer& optimizer, int steps, const Loss& loss) {
  for (int step = 0; step < steps; ++step) {
    optimizer.zero_grad();
    loss().backward();
    optimizer.step();
  }
}

template <class Optimizer, class Options>
Tensor after_ten_steps(const Options& options, DType dtype = f64) {
  const Tensor w = variable(tensor({1, -2, 0.5}, dtype));
  descend(Optimizer({w}, options), 10, [&] { return sum(sin(w) * tensor({1, 2, 3}) + w * w); });
  return detach(w);
}

}  // namespace

TEST_CASE("mean squared error, in each reduction") {
  const Tensor x = leaf({{1, 2}, {3, 4}}), y = exact({{0, 2}, {5, 1}});
  CHECK(equal(nn::mse_loss(x, y), exact(3.5)));
  CHECK(equal(nn::mse_loss(x, y, {.reduction = Reduction::sum}), exact(14)));
  CHECK(equal(nn::mse_loss(x, y, {.reduction = Reduction::none}), exact({{1, 0}, {4, 9}})));
  CHECK(equal(grad(nn::mse_loss(x, y), x), {0.5, 0, -1, 1.5}));
  CHECK(equal(nn::mse_loss(tensor({1}), tensor({4}, u8)), tensor(9)));
}

TEST_CASE("losses do not broadcast") {
  const Tensor column = ones({2, 1}), row = ones({2});
  CHECK_ERROR(nn::mse_loss(column, row), "mse_loss", "[2, 1]", "[2]", "training.cpp");
  CHECK_ERROR(nn::binary_cross_entropy(column, row), "[2, 1]", "[2]");
  CHECK_ERROR(nn::binary_cross_entropy_with_logits(column, row), "[2, 1]", "[2]");
  CHECK_ERROR(nn::cross_entropy(ones({2, 3}), ones({1, 3})), "[2, 3]", "[1, 3]");
  CHECK_ERROR(nn::cross_entropy(ones({2, 3}), labels({{0}, {1}})), "[2]", "[2, 1]");
  CHECK_ERROR(nn::mse_loss(ones({2}, u8), row), "u8");
}

TEST_CASE("binary cross-entropy from probabilities") {
  const Tensor p = leaf({0.1, 0.6, 0.95});
  const Tensor loss = nn::binary_cross_entropy(p, exact({0, 1, 0.25}));
  CHECK(near(loss, {0.958602889395399}));
  CHECK(near(grad(loss, p), {0.37037037037037, -0.555555555555556, 4.91228070175438}));

  const Tensor sure = leaf({0, 1, 0, 1});
  const Tensor losses =
      nn::binary_cross_entropy(sure, exact({0, 1, 1, 0}), {.reduction = Reduction::none});
  CHECK(equal(losses, {0, 0, 100, 100}));
  CHECK(equal(grad(sum(losses), sure), {1, -1, 0, 0}));

  CHECK_ERROR(nn::binary_cross_entropy(tensor({0.5, 1.5}), ones({2})), "1.5", "with_logits");
  CHECK_ERROR(nn::binary_cross_entropy(tensor({-0.5}), zeros({1})), "-0.5");
}

TEST_CASE("binary cross-entropy from logits") {
  const auto loss_at = [](const Tensor& x, const Tensor& y) {
    return nn::binary_cross_entropy_with_logits(x, y, {.reduction = Reduction::none});
  };
  const Tensor x = leaf({-2, 0.5, 3});
  const Tensor loss = nn::binary_cross_entropy_with_logits(x, exact({0, 1, 0.25}));
  CHECK(near(loss, {0.966530782265607}));
  CHECK(near(grad(loss, x), {0.0397343073407058, -0.125846889599382, 0.234191375607478}));

  const Tensor zero = leaf({0, 0}), at_zero = loss_at(zero, tensor({false, true}, boolean));
  const Tensor slope = grad(sum(at_zero), zero);
  CHECK(near(at_zero, {ln2, ln2}));
  CHECK(near(slope, {0.5, -0.5}));
  CHECK(near(grad(sum(slope), zero), {0.25, 0.25}));

  const Tensor large = leaf(45), tiny = loss_at(large, exact(1));
  CHECK(near(tiny / std::exp(-45.0), {1}));
  CHECK(near(grad(tiny, large) / std::exp(-45.0), {-1}));

  const Tensor endless = leaf({infinity, -infinity, infinity, -infinity});
  const Tensor limits = loss_at(endless, exact({1, 0, 0, 1}));
  CHECK(equal(limits, {0, 0, infinity, infinity}));
  CHECK(equal(grad(sum(limits), endless), {0, 0, 1, -1}));
  CHECK(equal(loss_at(exact({not_a_number}), exact({1})), {not_a_number}));
}

TEST_CASE("cross-entropy against labels") {
  const Tensor x = leaf({{1, 2, 3}, {0.5, -1, 0}, {2, 2, -3}});
  CHECK(near(nn::cross_entropy(x, labels({2, 0, 1}), {.reduction = Reduction::none}),
             {0.40760596444438, 0.604130605336728, 0.696510491782079}));

  const Tensor loss = nn::cross_entropy(x, labels({2, -100, 1}));
  CHECK(near(loss, {0.55205822811323}));
  CHECK(near(grad(loss, x), {0.0450152865851902, 0.122364235527399, -0.167379522112589, 0, 0, 0,
                             0.249160584593374, -0.250839415406626, 0.00167883081325131}));
  CHECK(equal(nn::cross_entropy(x, tensor({2, 0, 1}, u8), {.ignore_index = 0}), loss));
  CHECK(near(nn::cross_entropy(x, labels({2, -100, 1}), {.reduction = Reduction::sum}), 2 * loss));
  CHECK(nn::cross_entropy(x.to(f32), labels({2, 0, 1})).dtype() == f32);

  const Tensor nothing = nn::cross_entropy(x, labels({-100, -100, -100}));
  CHECK(equal(nothing, {0}));
  CHECK(equal(grad(nothing, x), zeros({3, 3}, f64)));

  CHECK_ERROR(nn::cross_entropy(x, labels({0, 3, 1})), "cross_entropy", "row 1", "3");
  CHECK_ERROR(nn::cross_entropy(x, labels({0, 1, -1})), "row 2", "-1", "training.cpp");
  CHECK_ERROR(nn::cross_entropy(x, tensor({0, 1, 2})), "i64", "f32");
  CHECK_ERROR(nn::cross_entropy(x, ones({3}, boolean)), "i64", "boolean");
  CHECK_ERROR(nn::cross_entropy(exact(1), labels(0)), "scalar");
}

TEST_CASE("cross-entropy of one row, and of a map of labels") {
  CHECK(near(nn::cross_entropy(exact({1, 2, 3}), labels(2)), exact(0.40760596444438)));
  const Tensor map = reshape(sin(arange(24, f64)), {2, 3, 2, 2});
  CHECK(near(
      nn::cross_entropy(map, labels({{{0, 1}, {2, 0}}, {{1, 2}, {0, 1}}}),
                        {.reduction = Reduction::none}),
      exact({{{1.42519581742281, 2.39712184461442}, {1.88406549594983, 1.09679518573559}},
             {{1.62978412715796, 0.601568504982833}, {0.433935538024435, 1.10483166769224}}})));
}

TEST_CASE("cross-entropy against probabilities") {
  const Tensor x = leaf({{1, 2, 3}, {0.5, -1, 0}, {2, 2, -3}});
  const Tensor loss = nn::cross_entropy(x, exact({{0.2, 0.3, 0.5}, {1, 0, 0}, {0, 0.5, 0.5}}));
  CHECK(near(loss, {1.6360823538544}));
  CHECK(near(grad(loss, x)[0], {-0.0366564756098732, -0.0184238429817341, 0.0550803185916073}));

  const Tensor masked = leaf({2, 2, -infinity});
  const Tensor masked_loss = nn::cross_entropy(masked, exact({1, 0, 0}));
  CHECK(near(masked_loss, {ln2}));
  CHECK(near(grad(masked_loss, masked), {-0.5, 0.5, 0}));
}

TEST_CASE("the losses' hard cases hold in compiled steps, in forward mode and to second order") {
  using Loss = std::function<Tensor(const Tensor&)>;
  // The loss, and its slope and its curvature along the first element.
  const auto check = [](const Loss& loss, const Tensor& at, const std::vector<double>& want) {
    const Tensor along = reshape(arange(at.numel()) == 0, at.shape()).to(f64);
    const auto all_three = [&](const Tensor& x) {
      const auto [value, slope] = jvp(loss, x, along);
      return stack({value, slope, sum(hvp(loss, x, along).second * along)});
    };
    CHECK(near(all_three(at), want));
    CHECK(near(compile(all_three)(at), want));
  };
  check([](auto x) { return nn::cross_entropy(x, exact({1, 0, 0})); }, exact({2, 2, -infinity}),
        {ln2, -0.5, 0.25});
  check([](auto x) { return nn::cross_entropy(x, labels(0)); }, exact({2, 2, -infinity}),
        {ln2, -0.5, 0.25});
  check([](auto x) { return nn::cross_entropy(x, labels({-100})); }, exact({{1, 2}}), {0, 0, 0});
  check([](auto x) { return std::exp(45) * nn::binary_cross_entropy_with_logits(x, exact(1)); },
        exact(45), {1, -1, 1});

  const auto fast = compile([](const Tensor& y) { return nn::cross_entropy(ones({2, 3}), y); });
  CHECK(near(fast(labels({0, 2})), {std::log(3)}, 1e-6));
  CHECK_ERROR(fast(labels({0, 3})), "row 1", "3");
  CHECK_ERROR(fast(labels({-1, 0})), "row 0", "-1");
}

TEST_CASE("losses have first and second derivatives by both arguments") {
  manual_seed(2);
  const Tensor x = variable(0.1 + 0.8 * rand({3, 4}, f64)), y = variable(rand({3, 4}, f64));
  const auto check = [&](const auto& loss) {
    CHECK(gradcheck(loss, {x, y}).ok());
    CHECK(gradcheck([&] { return grad(loss(), x); }, {x, y}).ok());
  };
  check([&] { return nn::mse_loss(x, y); });
  check([&] { return nn::binary_cross_entropy(x, y); });
  check([&] { return nn::binary_cross_entropy_with_logits(x, y); });
  check([&] { return nn::cross_entropy(x, y); });
  check([&] { return nn::cross_entropy(x * y, labels({3, -100, 0})); });
}

TEST_CASE("SGD follows PyTorch's path") {
  CHECK(near(after_ten_steps<nn::SGD>(nn::SGDOptions{}),
             {0.974729501082697, -1.95250164911272, 0.463769163658604}));
  const nn::SGDOptions options{.lr = 0.05, .momentum = 0.9, .weight_decay = 0.1};
  const Tensor want = exact({-1.12746704557793, -0.175313295066724, -0.896031148268793});
  CHECK(near(after_ten_steps<nn::SGD>(options), want));
  CHECK(near(after_ten_steps<nn::SGD>(options, f32), want.to(f32), 1e-6));
}

TEST_CASE("Adam follows PyTorch's path") {
  CHECK(near(after_ten_steps<nn::Adam>(nn::AdamOptions{}),
             {0.990001476916855, -1.99000256371942, 0.490000507054623}));
  const nn::AdamOptions options{.lr = 0.1, .betas = {0.8, 0.95}, .eps = 1e-3, .weight_decay = 0.1};
  const Tensor want = exact({0.0430927966768667, -1.07201469081905, -0.468298453426854});
  CHECK(near(after_ten_steps<nn::Adam>(options), want));
  CHECK(near(after_ten_steps<nn::Adam>(options, f32), want.to(f32), 1e-6));
}

TEST_CASE("a whole network follows PyTorch's path, though converted after its optimizer is made") {
  const nn::MLP model({2, 3, 2}, nn::Tanh{});
  const nn::Adam optimizer(model.parameters(), {.lr = 0.05});
  model.to(f64);
  int offset = 0;
  for (const Tensor& parameter : model.parameters()) {
    parameter.assign(reshape(sin(arange(parameter.numel(), f64) + offset++), parameter.shape()));
  }
  const Tensor x = exact({{1, -1}, {0.5, 2}});
  CHECK(
      near(model(x), {0.0226954190966648, -0.800319050425836, 1.9065725147363, -2.60246284077005}));
  descend(optimizer, 10, [&] { return nn::cross_entropy(model(x), labels({1, 0})); });
  CHECK(near(model(x), {-2.53926627473104, 1.79331037813744, 2.0504518128876, -2.74844112686266}));
}

TEST_CASE("Adam adds eps after the correction, and decays through the gradient") {
  const Tensor w = variable(0.0);
  descend(nn::Adam({w}, {.lr = 1, .eps = 1e-8}), 1, [&] { return 1e-8 * w; });
  CHECK(near(w, {-0.5}));

  w.assign(4);
  descend(nn::Adam({w}, {.lr = 0.1, .weight_decay = 0.5}), 1, [&] { return 0 * w; });
  CHECK(near(w, {4 - 0.1 * 2 / (2 + 1e-8)}));
}

TEST_CASE("each parameter is updated once, by its own count of steps") {
  // Under a steady gradient and with eps = 0, each of Adam's steps is exactly lr long.
  const Tensor twice = variable(0.0), late = variable(0.0), frozen = variable(0.0);
  const nn::Adam optimizer({twice, late, twice, frozen}, {.lr = 1, .eps = 0});
  CHECK(optimizer.parameters().size() == 3);
  descend(optimizer, 3, [&] { return twice + twice; });
  CHECK(near(stack({twice, late}), {-3, 0}));

  optimizer.zero_grad();
  (5 * late + frozen).backward();
  frozen.requires_grad(false);
  optimizer.step();
  CHECK(near(stack({twice, late, frozen}), {-3, -1, 0}));
}

TEST_CASE("an optimizer's state is all that it remembers") {
  const Tensor w = variable(1.0), resumed = variable(0.0);
  const nn::Adam first({w}, {.lr = 0.1}), second({resumed});
  descend(first, 2, [&] { return square(w); });
  resumed.assign(w);
  for (std::size_t i = 0; i < first.state().size(); ++i) {
    second.state()[i].tensor.assign(first.state()[i].tensor);
  }
  descend(first, 2, [&] { return square(w); });
  descend(second, 2, [&] { return square(resumed); });
  CHECK(near(w, {0.6039390606}, 1e-10));
  CHECK(equal(resumed, w));
}

TEST_CASE("copies of an optimizer share its rate, which serves parameters of both dtypes") {
  const Tensor narrow = variable(tensor(0)), wide = variable(0.0);
  const nn::SGD optimizer({narrow, wide}, {.lr = 1});
  nn::SGD(optimizer).set_lr(0.1);
  descend(optimizer, 1, [&] { return narrow + wide; });
  CHECK(optimizer.lr() == 0.1);
  CHECK(equal(narrow, tensor(-0.1)));
  CHECK(equal(wide, exact(-0.1)));
}

TEST_CASE("moments never hold subnormal numbers") {
  const Tensor w = variable(zeros({19}));
  const auto check = [&](const nn::Optimizer& optimizer) {
    int subnormals = 0;
    for (int step = 0; step <= 1500; ++step) {
      w.set_grad(full({19}, step == 0 ? 1 : 0));
      optimizer.step();
      for (const auto& [name, buffer] : optimizer.state()) {
        for (const float value : buffer.to_vector<float>()) {
          subnormals += std::fpclassify(value) == FP_SUBNORMAL ? 1 : 0;
        }
      }
    }
    CHECK(subnormals == 0);
  };
  check(nn::Adam({w}));
  check(nn::SGD({w}, {.momentum = 0.9}));

  const volatile float least_normal = std::numeric_limits<float>::min();
  CHECK(least_normal / 2 > 0);  // the processor was not told to flush
}

TEST_CASE("a sweep through weights that have since been stepped is an error") {
  const Tensor w = variable(3.0, "w");
  const nn::SGD optimizer({w});
  w.set_grad(exact(1));
  const int line = __LINE__ + 1;
  const Tensor y = w * w;
  optimizer.step();
  CHECK_ERROR(y.backward(), fmt::format("training.cpp:{}", line),
              fmt::format("training.cpp:{}", line + 1));
}

TEST_CASE("an optimizer refuses what it cannot work with") {
  const Tensor w = variable(1.0);
  CHECK_ERROR(nn::SGD(nn::ReLU().parameters()), "SGD", "no parameters", "training.cpp");
  CHECK_ERROR(nn::SGD({w, 2 * w}), "parameter 1", "variable");
  CHECK_ERROR(nn::SGD({Tensor()}), "parameter 0", "variable");
  CHECK_ERROR(nn::SGD({w}, {.lr = -1}), "SGD", "lr", "-1");
  CHECK_ERROR(nn::SGD({w}, {.momentum = -0.5}), "momentum", "-0.5");
  CHECK_ERROR(nn::SGD({w}, {.weight_decay = infinity}), "weight_decay", "inf");
  CHECK_ERROR(nn::Adam({w}, {.betas = {0.9, 1}}), "Adam", "betas", "training.cpp");
  CHECK_ERROR(nn::Adam({w}, {.betas = {not_a_number, 0.9}}), "betas", "nan");
  CHECK_ERROR(nn::Adam({w}, {.eps = -1}), "eps");
  CHECK_ERROR(nn::Adam({w}, {.weight_decay = -1}), "weight_decay");
  CHECK_ERROR(nn::Adam({w}).set_lr(not_a_number), "set_lr", "nan");
}
