// A recursive tensor network learns to evaluate Boolean expressions from their values alone, and
// then evaluates far larger ones than it has seen.
#include <array>

#include "example.hpp"

namespace {

constexpr std::array words = {"0", "1", "and", "or", "xor"};
constexpr int features = 8;

std::int64_t below(std::int64_t limit) {
  return static_cast<std::int64_t>(randint(limit, {}).item());
}

// Grows one random tree. It joins "a and b" in two steps, as (a and) b.
struct Grower {
  struct Node {
    std::int64_t number, value;
    std::string text;
  };

  std::int64_t add_word(std::int64_t word) {
    leaves.push_back(word);
    return std::ssize(leaves) - 1;
  }

  std::int64_t join(std::int64_t left, std::int64_t right) {
    children.insert(children.end(), {left, right});
    return word_count + std::ssize(children) / 2 - 1;
  }

  Node grow(std::int64_t operators) {
    if (operators == 0) {
      const std::int64_t value = below(2);
      return {add_word(value), value, words[value]};
    }
    const std::int64_t on_the_left = below(operators), kind = below(3);
    const Node a = grow(on_the_left);
    const std::int64_t waiting = join(a.number, add_word(2 + kind));
    const Node b = grow(operators - 1 - on_the_left);
    const std::array results = {a.value & b.value, a.value | b.value, a.value ^ b.value};
    return {join(waiting, b.number), results[kind],
            fmt::format("({} {} {})", a.text, words[2 + kind], b.text)};
  }

  std::int64_t word_count;
  std::vector<std::int64_t> leaves{}, children{};
};

// Trees of `least` to `most` operators. A row has the root's number, the words and the children.
nn::Batch make_trees(int count, int least, int most) {
  std::vector<std::int64_t> rows, values;
  for (int i = 0; i < count; ++i) {
    Grower tree{2 * most + 1};
    const Grower::Node root = tree.grow(least + below(most - least + 1));
    if (i == 0) fmt::print("such as {} = {}\n", root.text, root.value);
    tree.leaves.resize(tree.word_count);
    tree.children.resize(2 * (tree.word_count - 1));
    rows.push_back(root.number);
    for (const auto& part : {tree.leaves, tree.children})
      rows.insert(rows.end(), part.begin(), part.end());
    values.push_back(root.value);
  }
  return {from_span(rows, {count, -1 + 3 * (2 * most + 1)}), from_span(values, {count})};
}

struct Evaluator : nn::Module {
  nn::Embedding vectors = child("vectors", nn::Embedding(words.size(), features));
  nn::NeuralTensor join = child("join", nn::NeuralTensor(features));
  nn::Linear verdict = child("verdict", nn::Linear(features, 2));

  Tensor forward(const Tensor& rows) const override {
    const std::int64_t trees = rows.shape()[0], leaves = (rows.shape()[1] + 1) / 3;
    const std::vector<Tensor> parts = split(rows, {1, leaves, 2 * (leaves - 1)}, 1);
    const Tensor nodes = nn::fold_trees(join, vectors(parts[1]), reshape(parts[2], {trees, -1, 2}));
    return verdict(
        squeeze(gather(nodes, 1, expand(unsqueeze(parts[0], 2), {trees, 1, features})), 1));
  }
};

}  // namespace

void example(bool quick) {
  heading("Learning from expressions of up to 4 operators");
  const Evaluator model;
  const int epochs = quick ? 5 : 15;
  const nn::Adam optimizer(model.parameters(), {.lr = 0.01});
  const auto loss = [&](const Tensor& rows, const Tensor& values) {
    return nn::cross_entropy(model(rows), values);
  };
  nn::fit(model, optimizer, loss, make_trees(3200, 0, 4), {.epochs = epochs, .max_grad_norm = 1});

  heading("Evaluating larger ones");
  const NoGrad no_grad;
  std::vector<double> shares;
  for (const int operators : {4, 10, 30}) {
    const auto [rows, values] = make_trees(500, operators, operators);
    shares.push_back(accuracy(model(rows), values));
    fmt::print("{} operators: {:.3f} right\n\n", operators, shares.back());
  }
  claim(shares[0] > 0.99, "it gets more than 99% right at the largest size that it has seen");
  claim(shares[2] > 0.95, "and more than 95% of those with 30 operators");
}
