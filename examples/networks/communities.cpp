// Graph convolution and graph attention find the community of each node from a few labelled ones.
#include "example.hpp"

namespace {

constexpr std::int64_t communities = 4, channels = 16, labelled = 60;

struct Graph {
  Tensor features, edges, labels;
};

// Most edges stay inside a community. A node's features give only a weak hint of its own.
Graph make_graph(int nodes) {
  const Tensor labels = flatten(expand(arange(communities), {nodes / communities, communities}));
  const Tensor from = randint(nodes, {4 * nodes}), anywhere = randint(nodes, from.shape());
  const Tensor at_home =
      anywhere - index_select(labels, 0, anywhere) + index_select(labels, 0, from);
  const Tensor to = where(rand(from.shape()) < 0.85, at_home, anywhere);
  return {.features = 1.3 * one_hot(labels, channels) + randn({nodes, channels}),
          .edges = stack({cat({from, to}), cat({to, from})}),
          .labels = labels};
}

// After two layers, each node has heard from its neighbours' neighbours.
template <class Layer>
struct TwoLayers : nn::Module {
  Layer first, second;

  TwoLayers(const Layer& a, const Layer& b)
      : first(child("first", a)), second(child("second", b)) {}

  Tensor operator()(const Graph& graph, Location where = Location::current()) const {
    return call(where,
                [&] { return second(nn::elu(first(graph.features, graph.edges)), graph.edges); });
  }
};

// Trains on the first nodes, stops by the next ones, and returns the accuracy on all the others.
double classify(const nn::Module& model, const std::function<Tensor()>& scores, const Graph& graph,
                const std::string& name, Panel& curves) {
  const auto part = [&](std::int64_t start, std::int64_t stop) {
    return nn::Batch{arange(start, stop), slice(graph.labels, 0, start, stop)};
  };
  // The whole graph runs at each step, and a batch only says which nodes count.
  const auto loss = [&](const Tensor& nodes, const Tensor& labels) {
    return nn::cross_entropy(index_select(scores(), 0, nodes), labels);
  };
  const nn::History history =
      nn::fit(model, nn::Adam(model.parameters(), {.lr = 0.02, .weight_decay = 0.005}), loss,
              part(0, labelled),
              {.epochs = 150,
               .batch_size = labelled,
               .validation = part(labelled, 2 * labelled),
               .patience = 20,
               .progress = false});
  curves.line(history.validation_loss, {.label = name});

  model.eval();
  const auto [nodes, labels] = part(2 * labelled, graph.labels.numel());
  const double share = accuracy(index_select(scores(), 0, nodes), labels);
  fmt::print("{:3}  best at epoch {:3}, with {:.3f} of the unlabelled nodes right\n", name,
             history.best_epoch + 1, share);
  return share;
}

}  // namespace

void example(bool quick) {
  const Graph graph = make_graph(quick ? 1000 : 20000);
  heading(fmt::format("{} nodes, {} edges, and {} labels to learn from", graph.labels.numel(),
                      graph.edges.shape()[1], labelled));

  const nn::MLP mlp({channels, 16, communities}, nn::ELU());
  const TwoLayers gcn(nn::GCNConv(channels, 16), nn::GCNConv(16, communities));
  const TwoLayers gat(nn::GATConv(channels, 4, {.heads = 4, .dropout = 0.3}),
                      nn::GATConv(16, communities, {.dropout = 0.3}));
  fmt::print("{}\n\n", nn::summary(gat, [&] { gat(graph); }));

  Panel curves({.title = "With and without the edges", .x = {"epoch"}, .y = {"validation loss"}});
  const double alone = classify(mlp, [&] { return mlp(graph.features); }, graph, "MLP", curves);
  const double convolved = classify(gcn, [&] { return gcn(graph); }, graph, "GCN", curves);
  const double attended = classify(gat, [&] { return gat(graph); }, graph, "GAT", curves);
  fmt::print("\n");
  claim(alone < 0.65, "by their features alone, fewer than 65% of the nodes are right");
  claim(convolved > 0.9, "graph convolution gets more than 90% right");
  claim(attended > 0.9, "so does graph attention");
  plot::write_svg({curves}, picture("communities.svg"));
}
