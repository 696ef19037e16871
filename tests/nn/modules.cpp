// Modules: registration, sharing, calling and printing; the layers; their starting values.
#include <cmath>
#include <gradus/nn.hpp>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "support/check.hpp"

using namespace gradus;
using namespace gradus::test;

namespace {

using Names = std::vector<std::string>;

Names names(const std::vector<nn::NamedTensor>& members) {
  Names result;
  for (const auto& member : members) result.push_back(member.name);
  return result;
}

std::string at_line(int line) { return fmt::format("modules.cpp:{})", line); }

// A module that the test assembles from outside.
struct Open : nn::Module {
  using Module::buffer;
  using Module::child;
  using Module::parameter;
};

struct Residual : nn::Module {
  nn::Linear inner = child("inner", nn::Linear(4, 4));
  Tensor gain = parameter("gain", ones({4}));
  Tensor level = buffer("level", zeros({4}));
  Tensor calls = buffer("calls", tensor(0, i64));

  Tensor forward(const Tensor& x) const override { return x + gain * tanh(inner(x)); }
};

struct Tower : nn::Module {
  nn::ModuleList blocks = child("blocks", nn::ModuleList());

  explicit Tower(int height) {
    for (int level = 0; level < height; ++level) blocks.push_back(Residual());
  }

  Tensor forward(const Tensor& x) const override {
    Tensor y = x;
    for (const nn::Module& block : blocks) y = block(y);
    return y;
  }
};

struct Forgetful : nn::Module {
  nn::Linear stray{2, 2};

  static constexpr int line = __LINE__ + 1;
  Tensor forward(const Tensor& x) const override { return nn::Tanh()(stray(x)); }
};

// Other arguments and results than forward's, and a call of itself.
struct Recurrent : nn::Module {
  nn::Linear cell = child("cell", nn::Linear(2, 2));

  std::pair<Tensor, int> operator()(const Tensor& x, int depth,
                                    Location where = Location::current()) const {
    return call(where, [&] {
      return std::pair(depth == 0 ? x : cell((*this)(x, depth - 1).first), depth);
    });
  }
};

}  // namespace

TEST_CASE("a module lists its own members, then its children's, by path") {
  const Tower tower(2);
  CHECK(names(tower.named_parameters()) == Names{"blocks.0.gain", "blocks.0.inner.weight",
                                                 "blocks.0.inner.bias", "blocks.1.gain",
                                                 "blocks.1.inner.weight", "blocks.1.inner.bias"});
  CHECK(names(tower.named_buffers()) ==
        Names{"blocks.0.level", "blocks.0.calls", "blocks.1.level", "blocks.1.calls"});
  CHECK(tower.parameter_count() == 48);
  CHECK(tower.parameters()[4].is(tower.blocks.at<Residual>(1).inner.weight));

  const nn::MLP mlp({2, 8, 1}, nn::Tanh{});
  CHECK(names(mlp.named_parameters()) == Names{"0.weight", "0.bias", "2.weight", "2.bias"});
  CHECK(mlp.parameters()[2].name() == "2.weight");
  CHECK(mlp.parameters()[0].shape() == Shape{8, 2});
}

TEST_CASE("copies of a module share parameters, mode and later children") {
  const nn::Sequential first(Residual{}, nn::ReLU{});
  nn::Sequential second = first;
  second.push_back(nn::Linear(4, 1));
  second.eval();
  second.at<Residual>(0).gain.assign(3);
  CHECK(first.size() == 3);
  CHECK(equal(first.parameters()[0], {3, 3, 3, 3}));
  CHECK_FALSE(first.is_training());
  CHECK_FALSE(first.at<Residual>(0).inner.is_training());
  first.train();
  CHECK(second[-1].is_training());
}

TEST_CASE("a module is frozen and converted in place") {
  const Residual model;
  model.inner.requires_grad(false);
  sum(model(ones({1, 4}))).backward();
  CHECK(model.gain.has_grad());
  CHECK_FALSE(model.inner.weight.has_grad());
  CHECK(model.parameter_count() == 24);

  const Tensor before = model.inner.weight.to(f64);
  model.to(f64);
  CHECK(equal(model.inner.weight, before));
  CHECK(model.level.dtype() == f64);
  CHECK(model.calls.dtype() == i64);
  CHECK_ERROR(model.to(i64), "f32 or f64", "i64");
}

TEST_CASE("a summary gives each module's output shape and parameters, and changes no mode") {
  const nn::Sequential model(nn::MLP({2, 8, 6, 4}), Residual());
  model.at<Residual>(1).inner.requires_grad(false);
  model[0].eval();
  CHECK(nn::summary(model, zeros({5, 2})) ==
        "Module                   Output  Parameters\n"
        "Sequential               [5, 4]         130\n"
        "  0: MLP                 [5, 4]         106\n"
        "    0: Linear(2, 8)      [5, 8]          24\n"
        "    1: ReLU              [5, 8]\n"
        "    2: Linear(8, 6)      [5, 6]          54\n"
        "    3: ReLU              [5, 6]\n"
        "    4: Linear(6, 4)      [5, 4]          28\n"
        "  1: Residual            [5, 4]          24\n"
        "    inner: Linear(4, 4)  [5, 4]          20\n"
        "130 parameters: 110 trainable, 20 frozen");
  CHECK_ERROR(nn::summary(model, zeros({5, 3})), "Linear", "[5, 3]", at_line(__LINE__));
  CHECK((model.is_training() && !model[0].is_training() && model[1].is_training()));

  const Recurrent recurrent;
  CHECK(contains(nn::summary(recurrent, [&] { recurrent(zeros({2}), 1); }), {"Recurrent", "[2]"}));
}

TEST_CASE("a name must be new and usable in a path") {
  Open model;
  model.parameter("w", ones({2}));
  CHECK_ERROR(model.parameter("w", ones({2})), "already", "\"w\"", at_line(__LINE__));
  CHECK_ERROR(model.buffer("w", ones({2})), "already");
  CHECK_ERROR(model.child("w", nn::ReLU{}), "already", at_line(__LINE__));
  CHECK_ERROR(model.parameter("a.b", ones({2})), "a.b", "dots");
  CHECK_ERROR(model.parameter("", ones({2})), "empty");
  CHECK_ERROR(model.parameter("count", tensor(1, i64)), "parameter", "i64");
  CHECK(model.parameter_count() == 2);
}

TEST_CASE("a module is registered twice only if it is tied or has no state") {
  const nn::Linear layer(2, 2);
  const nn::ReLU relu;
  CHECK_ERROR(nn::Sequential(layer, relu, layer), "Linear(2, 2)", "tied", at_line(__LINE__));
  CHECK_ERROR(nn::Sequential(layer, nn::Sequential(relu, layer)), "twice");
  CHECK_ERROR(nn::MLP({4, 4, 4, 4}, Residual()), "MLP", "Residual", "twice");

  nn::Sequential model(layer, relu, relu);
  model.push_back(layer, {.tied = true});
  CHECK(names(model.named_parameters()) == Names{"0.weight", "0.bias"});
  const Tensor x = randn({3, 2});
  CHECK(equal(model(x), layer(relu(layer(x)))));

  CHECK(nn::Sequential(layer, relu).parameter_count() == 6);  // another model may hold it too
  CHECK_ERROR(model.push_back(model, {.tied = true}), "its own child");
}

TEST_CASE("a nested list refuses a layer that an ancestor holds") {
  const nn::Linear layer(2, 2);
  nn::Sequential inner;
  {
    const nn::Sequential model(nn::Sequential(nn::ReLU{}, layer),
                               nn::Sequential(nn::ReLU{}, inner));
    CHECK_ERROR(inner.push_back(layer), "Linear(2, 2)", "twice", at_line(__LINE__));
    CHECK_ERROR(inner.push_back(nn::Sequential(layer, nn::Tanh{})), "twice");
    CHECK(inner.size() == 0);
  }
  inner.push_back(layer);  // the model that held both is gone
  CHECK(inner.parameter_count() == 6);

  nn::Sequential tail;
  const nn::Sequential tied(layer, tail);
  tail.push_back(layer, {.tied = true});
  CHECK(names(tied.named_parameters()) == Names{"0.weight", "0.bias"});
}

TEST_CASE("a layer that joins a nested list labels its parameters with their whole path") {
  const Tower tower(2);
  for (const auto& [path, tensor] : tower.named_parameters()) CHECK(tensor.name() == path);
}

TEST_CASE("registering an existing variable ties it") {
  Open model;
  const nn::Linear layer = model.child("layer", nn::Linear(2, 3));
  CHECK(model.parameter("shared", layer.weight).is(layer.weight));
  CHECK(names(model.named_parameters()) == Names{"shared", "layer.bias"});
}

TEST_CASE("a layer that could learn but is not registered is an error") {
  const Forgetful model;
  const Tensor x = ones({1, 2});
  CHECK_ERROR(model(x), "Linear(2, 2)", "Forgetful", "child", at_line(Forgetful::line));
  CHECK_ERROR(nn::Sequential(model, nn::ReLU{})(x), "child", at_line(Forgetful::line));

  const Tensor want = tanh(model.stray(x));  // the failed calls left no module running
  {
    const NoGrad no_grad;
    CHECK(equal(model(x), want));
  }
  model.stray.requires_grad(false);
  CHECK(equal(model(x), want));
}

TEST_CASE("a module calls its descendants, and itself") {
  const Tower tower(2);
  const Tensor x = randn({3, 4});
  CHECK(equal(tower(x), tower.blocks[1](tower.blocks[0](x))));
  CHECK(gradcheck([&] { return tower(x); }, tower.parameters()).ok());

  const Recurrent recurrent;
  const Tensor start = randn({2});
  const auto [result, depth] = recurrent(start, 2);
  CHECK(depth == 2);
  CHECK(equal(result, recurrent.cell(recurrent.cell(start))));
}

TEST_CASE("threads share a model", "[threads]") {
  const nn::MLP model({1, 1});
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (int i = 0; i < 250; ++i) model(tensor({3})).backward();
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(equal(model.parameters()[0].grad(), {3000}));
}

TEST_CASE("errors inside layers name the layer and the user's line") {
  const nn::Sequential model(nn::MLP({3, 4, 2}), nn::Sigmoid{});
  CHECK_ERROR(model(ones({5, 7})), "Linear", "[5, 7]", at_line(__LINE__));
  CHECK_ERROR(model(Tensor()), at_line(__LINE__));
  CHECK_ERROR(Open()(ones({1})), "Open", "forward", at_line(__LINE__));
  CHECK_ERROR(model[2], "2 modules", at_line(__LINE__));
  CHECK_ERROR(model[-3], "-3");
  CHECK_ERROR(model.at<nn::Linear>(1), "Sigmoid", at_line(__LINE__));
  CHECK_ERROR(nn::Linear(-1, 2), "Linear", "in_features", "-1", at_line(__LINE__));
  CHECK_ERROR(nn::Linear(1, 2, {.dtype = u8}), "u8");
  CHECK_ERROR(nn::Linear(1L << 40, 1L << 40), "Linear", at_line(__LINE__));
  CHECK_ERROR(nn::MLP({3}), "MLP", "[3]", at_line(__LINE__));
  CHECK_ERROR(nn::MLP({3, -2}), "MLP", "-2");
}

TEST_CASE("layers compute their formulas") {
  const nn::Linear layer(2, 3, {.dtype = f64});
  layer.weight.assign(tensor({{1, 2}, {3, 4}, {5, 6}}));
  layer.bias.assign(tensor({10, 20, 30}));
  CHECK(equal(layer(tensor({1, -1})), tensor({9, 19, 29}, f64)));
  CHECK(layer(zeros({4, 5, 2})).shape() == Shape{4, 5, 3});

  const nn::Linear unbiased(2, 3, {.bias = false});
  CHECK(unbiased.parameter_count() == 6);
  CHECK(equal(unbiased(zeros({2})), {0, 0, 0}));

  const Tensor x = tensor({-1, 2}, f64);
  CHECK(equal(nn::ReLU()(x), {0, 2}));
  CHECK(near(nn::Tanh()(x), {std::tanh(-1.0), std::tanh(2.0)}));
  CHECK(near(nn::Sigmoid()(x), {1 / (1 + std::exp(1.0)), 1 / (1 + std::exp(-2.0))}));
  CHECK(equal(nn::Sequential()(x), x));
}

TEST_CASE("modules print as a tree") {
  const nn::Sequential model(nn::MLP({2, 4, 4}, nn::Tanh{}), Residual(),
                             nn::Linear(4, 1, {.bias = false}));
  const std::string want =
      "Sequential\n"
      "  0: MLP\n"
      "    0: Linear(2, 4)\n"
      "    1: Tanh\n"
      "    2: Linear(4, 4)\n"
      "  1: Residual\n"
      "    inner: Linear(4, 4)\n"
      "  2: Linear(4, 1, no bias)";
  CHECK(fmt::format("{}", model) == want);
  std::ostringstream stream;
  stream << model << Open();
  CHECK(stream.str() == want + "Open");

  // A single list of another type is wrapped, not copied.
  CHECK(nn::Sequential(nn::MLP({1, 1}))[0].describe() == "MLP");
}

TEST_CASE("initialisers draw from their distributions") {
  using namespace nn::init;
  manual_seed(1);
  const Tensor w = variable(zeros({100, 200, 4}, f64));  // fan-in 800, fan-out 400

  // Over 80,000 draws the standard errors are under 0.4% of the deviation.
  const auto has_moments = [](const Tensor& t, double want_mean, double want_stddev) {
    const Tensor z = (t - want_mean) / want_stddev;
    return near(stack({mean(z), stddev(z)}), {0, 1}, 0.015);
  };
  const auto fills = [](const Tensor& t, double low, double high) {
    const Tensor unit = (t - low) / (high - low);
    return near(stack({min(unit), max(unit)}), {0, 1}, 2e-4);
  };

  CHECK(uniform_(w).is(w));
  CHECK(fills(w, 0, 1));
  CHECK(fills(uniform_(w, -3, 5), -3, 5));
  CHECK(has_moments(normal_(w, 2, 3), 2, 3));
  CHECK(fills(xavier_uniform_(w), -std::sqrt(6.0 / 1200), std::sqrt(6.0 / 1200)));
  CHECK(has_moments(xavier_normal_(w, 2), 0, 2 * std::sqrt(2.0 / 1200)));
  CHECK(fills(kaiming_uniform_(w), -std::sqrt(6.0 / 800), std::sqrt(6.0 / 800)));
  CHECK(has_moments(kaiming_normal_(w), 0, 0.05));
  CHECK(has_moments(kaiming_normal_(w, {.a = 1, .mode = FanMode::fan_out}), 0, 0.05));
  CHECK(has_moments(kaiming_normal_(w, {.nonlinearity = Nonlinearity::tanh}), 0,
                    5.0 / 3 / std::sqrt(800.0)));
  CHECK(max(abs(w)).item() > 3 * stddev(w).item());  // a uniform stops at 1.73 deviations
  CHECK(fills(nn::Linear(400, 200).weight, -0.05, 0.05));

  CHECK(kaiming_normal_(variable(zeros({3, 0}))).numel() == 0);
  CHECK_ERROR(xavier_uniform_(variable(zeros({3}))), "xavier_uniform_", "[3]", at_line(__LINE__));
  CHECK_ERROR(uniform_(w, 1, 0), "[1, 0]");
  CHECK_ERROR(normal_(w, 0, -1), "std", "-1");
  CHECK_ERROR(normal_(zeros({2})), "normal_", "variable");
}
