// Clones of modules that were written with no thought of it.
#include <algorithm>
#include <gradus/nn.hpp>
#include <list>

#include "support/check.hpp"

namespace gradus::test {
namespace {

// It keeps its members in every way that a constructor can register them.
struct Hoarder : nn::Module {
  std::vector<nn::Linear> layers;
  std::vector<Tensor> gains;
  nn::Sequential tower = child("tower", nn::Sequential(nn::Residual(nn::Linear(4, 4)), nn::Tanh{}));
  Tensor calls = buffer("calls", tensor(0, i64));
  nn::Linear twin{4, 4};

  Hoarder() {
    for (int i = 0; i < 3; ++i) {
      layers.push_back(child(fmt::format("layer{}", i), nn::Linear(4, 4)));
      gains.push_back(parameter(fmt::format("gain{}", i), randn({4})));
    }
    twin = child("twin", layers[0], {.tied = true});
  }

  Tensor forward(const Tensor& x) const override {
    Tensor y = twin(tower(x));
    for (std::size_t i = 0; i < layers.size(); ++i) y = gains[i] * layers[i](y);
    return y;
  }
};

struct Listed : nn::Module {
  using Module::child;
  using Module::parameter;

  std::list<Tensor> tensors;
  std::list<nn::Linear> layers;
  std::shared_ptr<Tensor> far_tensor;
  std::shared_ptr<nn::Linear> far_layer;
};

TEST_CASE("a clone has the values, ties, modes and frozen parameters, and nothing in common") {
  const Hoarder model;
  const Tensor x = randn({3, 4});
  model.layers[1].eval();
  model.gains[0].requires_grad(false);
  sum(model(x)).backward();
  const Tensor before = detach(model(x));

  const Hoarder copy = model.clone();
  CHECK(equal(copy(x), before));
  CHECK(std::ranges::equal(copy.named_parameters(), model.named_parameters(), {},
                           &nn::NamedTensor::name, &nn::NamedTensor::name));
  CHECK(copy.twin.weight.is(copy.layers[0].weight));
  CHECK(copy.layers[0].weight.name() == "layer0.weight");
  CHECK((copy.is_training() && !copy.layers[1].is_training() && !copy.gains[0].requires_grad()));
  CHECK_FALSE(copy.gains[1].has_grad());
  CHECK(gradcheck([&] { return copy(x); }, copy.parameters()).ok());

  for (const Tensor& parameter : model.parameters()) parameter.assign(0);
  model.calls.assign(7);
  model.eval();
  CHECK(equal(copy(x), before));
  CHECK(equal(copy.calls, {0}));
  CHECK(copy.tower.is_training());
  for (const Tensor& parameter : copy.parameters()) parameter.assign(1);
  CHECK(equal(model(x), zeros({3, 4})));

  const auto outlived = nn::MLP({1, 1}).clone();
  outlived.parameters()[0].assign(2);
  outlived.parameters()[1].assign(1);
  CHECK(equal(outlived(tensor({3})), {7}));
}

TEST_CASE("every kind of layer clones with no code of its own") {
  const Tensor x = randn({3, 2, 4});
  const auto check = [](const auto& layer, const auto& run) {
    INFO(layer.describe());
    layer.eval();
    const Tensor before = detach(run(layer));
    const auto copy = nn::clone(layer);
    for (const auto& members : {layer.named_parameters(), layer.named_buffers()}) {
      for (const nn::NamedTensor& member : members) member.tensor.assign(1);
    }
    CHECK(equal(run(copy), before));
  };
  const auto plain = [&](const nn::Module& layer) { return layer(x); };
  check(
      nn::Sequential(nn::Conv1d(2, 2, 1), nn::BatchNorm1d(2), nn::Residual(nn::PReLU()),
                     nn::SparseLinear(4, 4, randint(4, {2, 6})), nn::DeepBeliefNetwork({4, 3, 2})),
      plain);
  check(nn::TransformerEncoderLayer(4, 2, {.dim_feedforward = 8}), plain);
  check(nn::LSTM(4, 3, {.num_layers = 2, .bidirectional = true}), [&](const nn::LSTM& layer) {
    const auto [outputs, state] = layer(x);
    return outputs;
  });
  check(nn::GATConv(4, 2),
        [&](const nn::GATConv& layer) { return layer(x[0], tensor({{0}, {1}}, i64)); });
}

TEST_CASE("a clone reaches into any container, and is refused where it would share") {
  Listed model;
  model.tensors.push_back(model.parameter("w", ones({1})));
  model.layers.push_back(model.child("layer", nn::Linear(1, 1)));
  const Listed copy = nn::clone(model);
  CHECK(copy.tensors.front().is(copy.parameters()[0]));
  CHECK(copy.layers.front().weight.is(copy.parameters()[1]));
  CHECK_FALSE(copy.layers.front().weight.is(model.parameters()[1]));

  Listed with_tensor, with_layer;
  with_tensor.far_tensor = std::make_shared<Tensor>(with_tensor.parameter("w", ones({1})));
  with_layer.far_layer = std::make_shared<nn::Linear>(with_layer.child("layer", nn::Linear(1, 1)));
  CHECK_ERROR(nn::clone(with_tensor), "clone", "Listed", "\"w\"", "pointer", "cloning.cpp");
  CHECK_ERROR(nn::clone(with_layer), "Listed", "\"layer\"", "pointer");
  CHECK_ERROR(nn::clone<nn::Sequential>(nn::MLP({1, 1})), "MLP", "own type");
  CHECK(nn::Linear(*with_layer.far_layer).weight.is(with_layer.parameters()[0]));
}

}  // namespace
}  // namespace gradus::test
