// Activations, and the sparse, graph and recursive layers: each against a dense or scalar formula,
// finite differences and its compiled self.
#include <cmath>
#include <gradus/nn.hpp>
#include <numbers>

#include "nn/check_layer.hpp"

namespace gradus::test {
namespace {

Tensor drawn(const Shape& shape) { return variable(randn(shape, f64)); }

// Node 0 has a loop, the edge from 1 to 2 comes twice, and nothing reaches node 4.
Tensor odd_graph() { return tensor({{0, 0, 1, 1, 2, 3, 4}, {0, 1, 2, 2, 0, 2, 3}}, i64); }

// The matrix [targets, sources] that has the weights of `edges`.
Tensor dense_matrix(const Tensor& edges, const Tensor& weights, int targets = 5) {
  return matmul(transpose(one_hot(edges[1], targets)) * weights, one_hot(edges[0], 5).to(f64));
}

TEST_CASE("each activation computes its formula") {
  using std::exp, std::tanh;
  const std::vector<std::pair<nn::AnyModule, double (*)(double)>> rows = {
      {nn::LeakyReLU(), [](double x) { return x > 0 ? x : 0.01 * x; }},
      {nn::PReLU(1, {.dtype = f64}), [](double x) { return x > 0 ? x : x / 4; }},
      {nn::ELU(2), [](double x) { return x > 0 ? x : 2 * (exp(x) - 1); }},
      {nn::SELU(),
       [](double x) { return x > 0 ? 1.0507009873554805 * x : 1.7580993408473766 * (exp(x) - 1); }},
      {nn::GELU(), [](double x) { return x * (1 + std::erf(x / std::numbers::sqrt2)) / 2; }},
      {nn::GELU({.approximate = nn::Approximate::tanh}),
       [](double x) {
         return x * (1 + tanh(0.7978845608028654 * (x + 0.044715 * x * x * x))) / 2;
       }},
      {nn::SiLU(), [](double x) { return x / (1 + exp(-x)); }},
      {nn::Softplus(2), [](double x) { return std::log(1 + exp(2 * x)) / 2; }},
      {nn::Hardtanh(-1, 2), [](double x) { return std::clamp(x, -1.0, 2.0); }},
      {nn::Mish(), [](double x) { return x * tanh(std::log(1 + exp(x))); }},
      {nn::Step(), [](double x) { return x > 0 ? 1.0 : 0.0; }}};
  const Tensor x = variable(tensor({-3, -0.7, -0.1, 0.2, 1.5, 4}, f64));
  for (const auto& row : rows) {
    const nn::Module& layer = *row.first.module;
    INFO(layer.describe());
    std::vector<double> want = x.to_vector<double>();
    for (double& each : want) each = row.second(each);
    check_layer([&] { return layer(x); }, from_span(want, {6}), {x});

    CHECK(equal(layer(tensor({not_a_number}, f64)), {not_a_number}));
    const Tensor far = variable(tensor({-infinity, -1e4, 1e4, infinity}));
    CHECK_FALSE(any(isnan(cat({layer(far), grad(sum(layer(far)), far)}))));
  }
  CHECK(equal(nn::heaviside(tensor({0})), {0}));
}

TEST_CASE("GELU keeps its relative accuracy far into the left tail") {
  const Tensor x = linspace(-12, -1, 45, f32);
  const std::vector<double> got = nn::gelu(x).to_vector<double>(), at = x.to_vector<double>();
  for (std::size_t i = 0; i < at.size(); ++i) {
    const double want = at[i] * std::erfc(-at[i] / std::numbers::sqrt2) / 2;
    // Rounding x / √2 alone moves the result by up to x² units in its last place.
    CHECK(std::abs(got[i] / want - 1) < (5 + at[i] * at[i]) * 0x1p-23);
  }
}

TEST_CASE("layers that work along an axis, and the residual wrapper") {
  const Tensor x = drawn({2, 4, 3});
  const nn::PReLU prelu(4);
  auto leaves = shaken(prelu, {x});
  check_layer([&] { return prelu(x); }, relu(x) - unsqueeze(prelu.weight, 1) * relu(-x), leaves);
  const Tensor shares = exp(x) / sum(exp(x), 1, true);
  check_layer([&] { return nn::Softmax(1)(x); }, shares, {x});
  check_layer([&] { return nn::LogSoftmax(-2)(x); }, log(shares), {x});
  const Tensor row = variable(tensor({{1, 5, 2, -4, -6, -3}}, f64));
  check_layer([&] { return nn::Maxout(3)(row); }, tensor({{5, -3}}, f64), {row});

  const nn::Linear body(3, 2), shortcut(3, 2);
  const nn::Residual plain(nn::Tanh{}), projected(body, shortcut);
  check_layer([&] { return plain(x); }, x + tanh(x), {x});
  leaves = shaken(projected, {x});
  check_layer([&] { return projected(x); }, body(x) + shortcut(x), leaves);
}

TEST_CASE("a sparse layer is the dense one with zeros elsewhere, at any width") {
  const nn::SparseLinear layer(5, 6, odd_graph());
  const Tensor x = drawn({2, 3, 5});
  const auto leaves = shaken(layer, {x});
  const Tensor dense = dense_matrix(odd_graph(), layer.weight, 6);
  check_layer([&] { return layer(x); }, matmul(x, transpose(dense)) + layer.bias, leaves);

  const nn::SparseLinear wide(1 << 20, 1 << 20, tensor({{7}, {9}}, i64), {.bias = false});
  wide.weight.assign(2);
  CHECK(equal(wide(arange(1 << 20, f32))[9], {14}));
}

TEST_CASE("a perceptron learns what a line can part, eager or compiled") {
  const Tensor x = tensor({{0, 0}, {0, 1}, {1, 0}, {1, 1}});
  const Tensor and_or_xor = tensor({{0, 0, 0}, {0, 1, 1}, {0, 1, 1}, {1, 1, 0}});
  const nn::Perceptron model(2, 3);
  const auto learn = compile([&] { return model.learn(x, and_or_xor); });
  CHECK(equal(model.learn(x, and_or_xor), {6}));
  CHECK(equal(model.weight, {1, 1, 2, 2, 1, 1}));
  for (int step = 0; step < 20; ++step) learn();
  CHECK(equal(all(model(x) == and_or_xor, 0), {1, 1, 0}));
}

TEST_CASE("messages are summed, averaged or beaten by the largest") {
  const Tensor x = variable(tensor({{1}, {-2}, {3}, {-5}, {4}}, f64));
  const auto check = [&](nn::Aggregation how, const Literal& want) {
    const nn::MessagePassing layer(how);
    check_layer([&] { return layer(x, odd_graph()); }, unsqueeze(tensor(want, f64), 1), {x});
    CHECK(equal(layer(x, zeros({2, 0}, i64)), {0, 0, 0, 0, 0}));
  };
  check(nn::Aggregation::sum, {4, 1, -9, 4, 0});
  check(nn::Aggregation::mean, {2, 1, -3, 4, 0});
  check(nn::Aggregation::max, {3, 1, -2, 4, 0});

  const Tensor scores = tensor({-1000, -infinity, 500, 500, -1000, -500, 9000});
  CHECK(equal(nn::Edges(odd_graph(), 5).softmax(scores), {0.5, 0, 0.5, 0.5, 0.5, 0, 1}));
}

TEST_CASE("graph convolution is the product with the normalised adjacency matrix") {
  const Tensor x = drawn({5, 3}), edges = odd_graph(), weights = variable(0.5 + rand({7}, f64));
  const bool loops = GENERATE(true, false), weighted = GENERATE(true, false);
  const nn::GCNConv layer(3, 2, {.add_self_loops = loops});
  const auto leaves = shaken(layer, {x, weights});
  Tensor adjacency = dense_matrix(edges, weighted ? weights : ones({7}, f64));
  if (loops) adjacency = adjacency + diag(tensor({0, 1, 1, 1, 1}));
  const Tensor degrees = sum(adjacency, 1), scale = diag(where(degrees > 0, rsqrt(degrees), 0));
  check_layer([&] { return layer(x, edges, weighted ? weights : Tensor()); },
              matmul(matmul(matmul(scale, adjacency), scale), layer.lin(x)) + layer.bias, leaves);
}

TEST_CASE("graph attention is dense attention, masked by the adjacency matrix") {
  const Tensor x = drawn({5, 3}), edges = odd_graph();
  const bool loops = GENERATE(true, false);
  const nn::GATConv layer(3, 2,
                          {.heads = 2, .concat = loops, .dropout = 0.5, .add_self_loops = loops});
  const auto leaves = shaken(layer, {x});
  Tensor counts = dense_matrix(edges, ones({7}, f64));
  if (loops) counts = counts + diag(tensor({0, 1, 1, 1, 1}));
  std::vector<Tensor> heads = split(layer.lin(x), 2, 1);
  for (int head = 0; head < 2; ++head) {
    const Tensor h = heads[head];
    const Tensor score =
        matmul(h, layer.att_src[0][head]) + unsqueeze(matmul(h, layer.att_dst[0][head]), 1);
    heads[head] = matmul(softmax(maximum(score, 0.2 * score) + log(counts), 1), h);
  }
  const Tensor want = (loops ? cat(heads, 1) : (heads[0] + heads[1]) / 2) + layer.bias;
  CHECK_FALSE(near(layer(x, edges), want));
  CHECK(gradgradcheck([&] { return layer(x, edges); }, leaves).ok());
  layer.eval();
  check_layer([&] { return layer(x, edges); }, want, leaves);
}

TEST_CASE("a compiled graph layer follows new edges, and checks them") {
  const Tensor x = randn({5, 3}),
               stray = tensor({{0, 0, 1, 1, 2, 3, 4}, {0, 1, 2, 5, 0, 2, 3}}, i64);
  const NoGrad no_grad;
  const auto check = [&](const nn::MessagePassing& layer, const char* name) {
    const auto run = compile([&](const Tensor& edges) { return layer(x, edges); });
    for (const Tensor& edges : {odd_graph(), flip(odd_graph(), 0), randint(5, {2, 7})}) {
      CHECK(near(run(edges), layer(x, edges), 1e-6));
    }
    CHECK_ERROR(run(stray), name, "5", "position 3", "out of range");
    CHECK_ERROR(layer(x, -odd_graph()), name, "-1", "out of range", "layer_table.cpp");
    CHECK_ERROR(layer(x, transpose(odd_graph())), name, "[2, edges]", "[7, 2]");
    CHECK_ERROR(layer(zeros({5, 4}), odd_graph()), name, "[nodes, 3]", "[5, 4]");
    CHECK_ERROR(layer(x, odd_graph(), ones({6})), name, "[7]", "[6]");
  };
  check(nn::GCNConv(3, 2), "GCNConv");
  check(nn::GATConv(3, 2), "GATConv");
}

TEST_CASE("the neural tensor layer folds each tree in its own form") {
  const nn::NeuralTensor join(2);
  const Tensor x = drawn({2, 3, 2});
  const auto leaves = shaken(join, {x});
  const auto formula = [&](const Tensor& left, const Tensor& right) {
    const Tensor c = cat({left, right});
    return tanh(einsum("i,kij,j->k", {c, join.bilinear.weight, c}) + join.linear(c));
  };
  const Tensor children = tensor({{{0, 1}, {3, 2}}, {{2, 1}, {0, 3}}}, i64);
  check_layer([&] { return select(nn::fold_trees(join, x, children), 1, -1); },
              stack({formula(formula(x[0][0], x[0][1]), x[0][2]),
                     formula(x[1][0], formula(x[1][2], x[1][1]))}),
              leaves);

  const NoGrad no_grad;
  const auto fold = compile([&](const Tensor& form) { return nn::fold_trees(join, x, form); });
  fold(children);
  CHECK(near(fold(flip(children, 0)), nn::fold_trees(join, x, flip(children, 0))));
  CHECK_ERROR(nn::fold_trees(join, x, flip(children, 1)), "fold_trees", "3", "out of range");
  CHECK_ERROR(nn::fold_trees(join, x, children[0]), "fold_trees", "[2, steps, 2]", "[2, 2]");
}

TEST_CASE("a tree of hundreds of nodes finds each child, however long ago it was made") {
  constexpr int steps = 300;
  std::vector<std::int64_t> picks;
  std::vector<double> values{1, 2}, slopes{1, 0};  // by the first leaf
  for (int count = 2; count < 2 + steps; ++count) {
    const int left = count * count % 97 * count / 97, right = count - 1;
    picks.insert(picks.end(), {left, right});
    values.push_back(values[left] / 4 - values[right]);
    slopes.push_back(slopes[left] / 4 - slopes[right]);
  }
  const auto join = [](const Tensor& left, const Tensor& right) { return left / 4 - right; };
  const Tensor leaves = variable(tensor({{{1}, {2}}}, f64));
  const Tensor nodes = flatten(nn::fold_trees(join, leaves, from_span(picks, {1, steps, 2})));
  CHECK(near(nodes, from_span(values, {2 + steps})));
  CHECK(near(flatten(grad(nodes[-1], leaves))[0], tensor(slopes.back(), f64)));
  picks.back() = 1 + steps;
  CHECK_ERROR(nn::fold_trees(join, leaves, from_span(picks, {1, steps, 2})), "301", "out of range");
}

TEST_CASE("a wrong shape or option names the layer and what it expected") {
  const Tensor x = zeros({2, 5}), edges = odd_graph();
  CHECK_ERROR(nn::LeakyReLU(not_a_number), "LeakyReLU", "negative_slope", "layer_table.cpp");
  CHECK_ERROR(nn::ELU(infinity), "ELU", "alpha");
  CHECK_ERROR(nn::Softplus(0), "Softplus", "beta", "above 0");
  CHECK_ERROR(nn::Hardtanh(2, 1), "Hardtanh", "min_val");
  CHECK_ERROR(nn::PReLU(0), "PReLU", "at least 1");
  CHECK_ERROR(nn::PReLU(4)(x), "PReLU", "[n, 4, ...]", "[2, 5]");
  CHECK_ERROR(nn::Maxout(0), "Maxout", "pieces");
  CHECK_ERROR(nn::Maxout(2)(x), "Maxout", "multiple of 2", "[2, 5]");
  CHECK_ERROR(nn::Softmax(2)(x), "Softmax", "[2, 5]");
  CHECK_ERROR(nn::Residual(nn::Linear(5, 1))(x), "Residual", "[2, 1]", "[2, 5]");
  CHECK_ERROR(nn::Perceptron(-1), "Perceptron", "in_features");
  CHECK_ERROR(nn::Perceptron(5).learn(x, ones({2})), "Perceptron", "[n, 1]", "[2]");
  CHECK_ERROR(nn::SparseLinear(5, 3, edges), "SparseLinear", "connection 6", "output 3");
  CHECK_ERROR(nn::SparseLinear(5, 5, x), "SparseLinear", "i64 [2, n]");
  CHECK_ERROR(nn::SparseLinear(6, 4, edges)(x), "SparseLinear", "[..., 6]", "[2, 5]");
  CHECK_ERROR(nn::GCNConv(0, 2), "GCNConv", "in_channels", "layer_table.cpp");
  CHECK_ERROR(nn::Sequential(nn::GCNConv(5, 2))(x), "GCNConv", "edge_index");
  CHECK_ERROR(nn::GATConv(1, 2, {.heads = 0}), "GATConv", "heads");
  CHECK_ERROR(nn::GATConv(1, 2, {.dropout = 2}), "GATConv", "dropout", "[0, 1]");
  CHECK_ERROR(nn::GATConv(2, 2)(transpose(x), edges, ones({7})), "GATConv", "edge weights");
  CHECK_ERROR(nn::Bilinear(5, 3, 1)(x, zeros({3})), "Bilinear", "[2, 3]", "[3]");
  CHECK_ERROR(nn::Hopfield(4)(x), "Hopfield", "[..., 4]", "[2, 5]");
  CHECK_ERROR(nn::BoltzmannMachine(4, 1).complete(x), "BoltzmannMachine", "[..., 4]");
  CHECK_ERROR(nn::BoltzmannMachine(4, 1).gibbs(x, 0), "BoltzmannMachine", "sweeps");
  CHECK_ERROR(nn::RBM(4, 0), "RBM", "hidden");
  CHECK_ERROR(nn::RBM(4, 2).free_energy(x), "RBM", "[..., 4]", "layer_table.cpp");
  CHECK_ERROR(nn::RBM(5, 2).contrastive_divergence(x, 1, x), "RBM", "chains", "buffer");
  CHECK_ERROR(nn::DeepBeliefNetwork({4}), "DeepBeliefNetwork", "[4]");
  CHECK_ERROR(nn::DeepBeliefNetwork({4, 2}).pretrain(x), "DeepBeliefNetwork", "[n, 4]");
  CHECK_ERROR(nn::NeuralTensor(0), "NeuralTensor", "features");
  CHECK_ERROR(nn::NeuralTensor(4)(x, x), "NeuralTensor", "[..., 4]", "[2, 5]");
}

}  // namespace
}  // namespace gradus::test
