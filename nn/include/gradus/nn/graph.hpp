// Graph convolution and graph attention, with the names and parameters of PyTorch Geometric.
#pragma once

#include <gradus/nn/linear.hpp>
#include <gradus/nn/message_passing.hpp>
#include <string>

namespace gradus::nn {

/// Options of `GCNConv`.
struct GCNConvOptions {
  bool add_self_loops =
      true;               ///< When normalising, gives each node without a loop one of weight 1.
  bool normalize = true;  ///< Divides each edge by the root of the degree of each of its ends.
  bool bias = true;
};

/// The graph convolution of Kipf and Welling: D^-1/2 (A + I) D^-1/2 x weight^T + bias, from
/// [nodes, in_channels] to [nodes, out_channels]. D holds the weight that reaches each node.
class GCNConv : public MessagePassing {
 public:
  GCNConv(Integer in_channels, Integer out_channels, GCNConvOptions options = {},
          Location where = Location::current());

  [[nodiscard]] std::string describe() const override;

  Linear lin;   ///< It has no bias.
  Tensor bias;  ///< [out_channels], or undefined.

 private:
  [[nodiscard]] Tensor propagate(const Tensor& x, const Edges& edges) const override;

  GCNConvOptions options_;
};

/// Options of `GATConv`.
struct GATConvOptions {
  std::int64_t heads = 1;
  bool concat = true;           ///< Sets the heads side by side. Otherwise it takes their mean.
  double negative_slope = 0.2;  ///< Of the LeakyReLU that each edge's score passes.
  double dropout = 0;           ///< Of the attention weights, while training.
  bool add_self_loops = true;   ///< Gives each node exactly one edge to itself.
  bool bias = true;
};

/// The graph attention of Veličković and others: each node takes a mean of its neighbours, with
/// weights that it learns to compute. From [nodes, in_channels] to [nodes, heads * out_channels],
/// or without `concat` to [nodes, out_channels]. It takes no edge weights.
class GATConv : public MessagePassing {
 public:
  GATConv(Integer in_channels, Integer out_channels, GATConvOptions options = {},
          Location where = Location::current());

  [[nodiscard]] std::string describe() const override;

  Linear lin;               ///< It has no bias.
  Tensor att_src, att_dst;  ///< [1, heads, out_channels]
  Tensor bias;              ///< As wide as the output, or undefined.

 private:
  [[nodiscard]] Tensor propagate(const Tensor& x, const Edges& given) const override;

  GATConvOptions options_;
};

}  // namespace gradus::nn
