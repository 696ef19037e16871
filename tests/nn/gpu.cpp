// Networks learn on the GPU as they do on the CPU. tests/cuda runs these where there is a card.
#include <functional>
#include <gradus/io.hpp>
#include <gradus/nn.hpp>

#include "support/check.hpp"
#include "support/files.hpp"

namespace gradus::test {
namespace {

struct GpuProblem {
  nn::Sequential model;
  Tensor input;
  std::int64_t classes = 5;
};

// A module whose forward is `run(layer, x)`.
template <class Layer, class Run>
struct Adapted : nn::Module {
  Adapted(const Layer& given, Run function) : layer(child("layer", given)), run(function) {}
  [[nodiscard]] Tensor forward(const Tensor& x) const override { return run(layer, x); }

  Layer layer;
  Run run;
};

GpuProblem gpu_problem(std::string_view name) {
  using namespace nn;
  if (name == "mlp") return {Sequential(MLP({70, 130, 33, 5}, Tanh{})), randn({37, 70})};
  if (name == "wide") return {Sequential(MLP({600, 700, 5}, ReLU{})), randn({300, 600})};
  if (name == "cnn") {
    return {Sequential(Conv2d(2, 6, 3, {.padding = 1}), BatchNorm2d(6), ReLU{}, MaxPool2d(2),
                       Conv2d(6, 8, 3, {.stride = 2, .groups = 2}), GELU{}, AvgPool2d(2), Flatten{},
                       Dropout(0.2), Linear(8, 5)),
            randn({9, 2, 12, 12})};
  }
  if (name == "lstm") {
    const auto last = [](const LSTM& lstm, const Tensor& x) {
      const auto [outputs, state] = lstm(x);
      return state.h[0];
    };
    return {Sequential(Embedding(11, 6), Adapted(LSTM(6, 5, {.batch_first = true}), last)),
            randint(11, {50, 4})};
  }
  if (name == "transformer") {
    return {Sequential(TransformerEncoderLayer(8, 2, {.dim_feedforward = 16, .batch_first = true}),
                       Flatten{}, Linear(24, 5)),
            randn({4, 3, 8})};
  }
  const Tensor edges = randint(20, {2, 150});
  const auto on_edges = [edges](const auto& layer, const Tensor& x) {
    return layer(x, edges.to(x.device()));
  };
  return {Sequential(Adapted(GCNConv(3, 4), on_edges), Adapted(GATConv(4, 5), on_edges)),
          randn({20, 3})};
}

// The losses of some steps, and then the parameters and their gradients.
std::vector<Tensor> trajectory_on(Device device, std::string_view name, bool compiled) {
  manual_seed(1);
  const GpuProblem problem = gpu_problem(name);
  const nn::Sequential& model = problem.model;
  const nn::SGD optimizer(model.parameters(), {.lr = 0.1, .momentum = 0.9});
  model.to(f64);
  model.to(device);
  const auto step = [&](const Tensor& x, const Tensor& labels) {
    optimizer.zero_grad();
    const Tensor loss = nn::cross_entropy(model(x), labels);
    loss.backward();
    nn::clip_grad_norm_(model.parameters(), 1);
    optimizer.step();
    return detach(loss);
  };
  const auto fast = compile(step);
  const Tensor x = problem.input.to(is_floating(problem.input.dtype()) ? f64 : i64).to(device);
  std::vector<Tensor> results;
  for (int i = 0; i < 5; ++i) {
    const Tensor labels = randint(problem.classes, {x.shape()[0]}).to(device);
    results.push_back(compiled ? fast(x, labels) : step(x, labels));
  }
  if (compiled && device == cuda) CHECK(contains(fast.plan(), {"on cuda"}));
  for (const Tensor& each : model.parameters()) results.insert(results.end(), {each, each.grad()});
  return results;
}

TEST_CASE("each family of networks takes the same steps on the GPU as on the CPU", "[.gpu]") {
  const std::string name = GENERATE("mlp", "wide", "cnn", "lstm", "transformer", "graph");
  const std::vector<Tensor> want = trajectory_on(cpu, name, false);
  for (const bool compiled : {false, true}) {
    const std::vector<Tensor> got = trajectory_on(cuda, name, compiled);
    for (std::size_t i = 0; i < want.size(); ++i) {
      CAPTURE(name, compiled, i);
      REQUIRE(got[i].device() == cuda);
      REQUIRE(near(got[i], want[i], 1e-10));
    }
  }
}

TEST_CASE("a model moves to the GPU and back in the middle of training", "[.gpu]") {
  const auto train = [](Device middle) {
    manual_seed(2);
    const nn::MLP model({4, 16, 1}, nn::Tanh{});
    const nn::Adam optimizer(model.parameters(), {.lr = 0.01});
    const Tensor x = randn({40, 4});
    const auto step = compile([&](const Tensor& rows, const Tensor& wanted) {
      optimizer.zero_grad();
      nn::mse_loss(model(rows), wanted).backward();
      optimizer.step();
    });
    for (const Device device : {cpu, middle, cpu}) {
      model.to(device);
      const nn::DataLoader batches(x.to(device), sum(x, 1, true).to(device),
                                   {.batch_size = 10, .shuffle = true});
      for (const auto& [rows, wanted] : batches) step(rows, wanted);
    }
    return detach(model(x));
  };
  CHECK(near(train(cuda), train(cpu), 1e-5));
}

TEST_CASE("tensors and models on the GPU save and load", "[.gpu]") {
  const TemporaryFolder folder;
  const nn::Linear saved(3, 2), loaded(3, 2);
  saved.to(cuda);
  loaded.to(cuda);
  save_npy(transpose(saved.weight), folder / "weight");
  CHECK(equal(load_npy(folder / "weight"), transpose(saved.weight.to(cpu))));
  nn::save(saved, folder / "model");
  nn::load(loaded, folder / "model");
  CHECK(loaded.weight.device() == cuda);
  CHECK(equal(loaded.weight.to(cpu), saved.weight.to(cpu)));
}

}  // namespace
}  // namespace gradus::test
