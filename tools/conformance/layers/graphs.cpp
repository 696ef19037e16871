// The graph layers, whose twins are PyTorch Geometric's.
#include "subject.hpp"

namespace conformance {
namespace {

Subjects graphs() {
  const auto plain = [](const nn::MessagePassing& m, const Tensors& x) { return m(x[0], x[1]); };
  const auto weighted = [](const nn::MessagePassing& m, const Tensors& x) {
    return m(x[0], x[1], exp(x[2]));
  };
  return {
      {"GCNConv", layer(nn::GCNConv(4, 3), plain)},
      {"GCNConv/weights", layer(nn::GCNConv(4, 3), weighted)},
      {"GCNConv/no_loops", layer(nn::GCNConv(4, 3, {.add_self_loops = false}), plain)},
      {"GCNConv/bare", layer(nn::GCNConv(4, 3, {.normalize = false, .bias = false}), weighted)},
      {"GATConv", layer(nn::GATConv(4, 3), plain)},
      {"GATConv/heads", layer(nn::GATConv(4, 3, {.heads = 2, .negative_slope = 0.1}), plain)},
      {"GATConv/bare",
       layer(
           nn::GATConv(4, 3, {.heads = 2, .concat = false, .add_self_loops = false, .bias = false}),
           plain)},
      {"MessagePassing/sum", layer(nn::MessagePassing(), plain)},
      {"MessagePassing/mean", layer(nn::MessagePassing(nn::Aggregation::mean), weighted)},
      {"MessagePassing/max", layer(nn::MessagePassing(nn::Aggregation::max), plain)},
  };
}

const bool has_graphs = register_subjects(graphs);

}  // namespace
}  // namespace conformance
