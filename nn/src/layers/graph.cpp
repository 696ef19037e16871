// Graph convolution and graph attention.
#include <cmath>
#include <gradus/create.hpp>
#include <gradus/extend.hpp>
#include <gradus/nn/activations.hpp>
#include <gradus/nn/dropout.hpp>
#include <gradus/nn/graph.hpp>
#include <gradus/nn/init.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/random.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>
#include <limits>

#include "checks.hpp"

namespace gradus::nn {
namespace {

Linear node_projection(const char* layer, Integer in_channels, Integer out_channels,
                       std::int64_t heads, Location where) {
  const extend::Call call(layer, where);
  detail::require_at_least("in_channels", in_channels.value, 1);
  detail::require_at_least("out_channels", out_channels.value, 1);
  detail::require_at_least("heads", heads, 1);
  Linear projection(in_channels, Shape{heads, out_channels}.numel(), {.bias = false});
  init::xavier_uniform_(projection.weight);
  return projection;
}

Tensor project_nodes(const Linear& projection, const Tensor& x) {
  const std::int64_t channels = projection.weight.shape()[1];
  if (x.rank() != 2 || x.shape()[1] != channels) {
    extend::fail("the features must have the shape [nodes, {}], but have {}", channels, x.shape());
  }
  return projection(x);
}

}  // namespace

GCNConv::GCNConv(Integer in_channels, Integer out_channels, GCNConvOptions options, Location where)
    : MessagePassing(Aggregation::sum, "GCNConv"),
      lin(child("lin", node_projection("GCNConv", in_channels, out_channels, 1, where))),
      options_(options) {
  if (options.bias) bias = parameter("bias", zeros({out_channels}), where);
}

Tensor GCNConv::propagate(const Tensor& x, const Edges& edges) const {
  const extend::Call call("GCNConv");
  const Tensor h = project_nodes(lin, x);
  const auto plus_bias = [&](const Tensor& y) { return bias.defined() ? y + bias : y; };
  if (!options_.normalize) return plus_bias(edges.aggregate(message(h, edges)));

  const Tensor unit = new_zeros(h, edges.sources.shape()) + 1;
  const Tensor weights = edges.weights.defined() ? edges.weights : unit;
  Tensor degrees = edges.aggregate(weights), added;
  if (options_.add_self_loops) {
    // What a node's own loops lack of weighing as one loop: all of 1 if it has none.
    const Tensor is_loop = edges.sources == edges.targets;
    const Tensor loops = edges.aggregate(where(is_loop, unit, 0));
    const Tensor loop_weight = edges.aggregate(where(is_loop, weights, 0));
    added = where(loops == 0, 1, loop_weight / loops - loop_weight);
    degrees = degrees + added;
  }

  // Scaling the nodes before and after is cheaper than scaling every edge.
  const Tensor scale = unsqueeze(where(degrees == 0, 0, rsqrt(degrees)), 1);
  const Tensor scaled = scale * h;
  const Tensor received = edges.aggregate(message(scaled, edges));
  return plus_bias(scale * (added.defined() ? received + unsqueeze(added, 1) * scaled : received));
}

std::string GCNConv::describe() const {
  return fmt::format("GCNConv({}, {})", lin.weight.shape()[1], lin.weight.shape()[0]);
}

GATConv::GATConv(Integer in_channels, Integer out_channels, GATConvOptions options, Location where)
    : MessagePassing(Aggregation::sum, "GATConv"),
      lin(child("lin",
                node_projection("GATConv", in_channels, out_channels, options.heads, where))),
      options_(options) {
  const extend::Call call("GATConv", where);
  detail::require_finite("negative_slope", options.negative_slope);
  detail::require_fraction("dropout", options.dropout);
  const auto attention = [&](std::string_view name) {
    const Tensor start = init::xavier_uniform_(variable(zeros({options.heads, out_channels})));
    return parameter(name, unsqueeze(start, 0));
  };
  att_src = attention("att_src");
  att_dst = attention("att_dst");
  const std::int64_t width = (options.concat ? options.heads : 1) * out_channels.value;
  if (options.bias) bias = parameter("bias", zeros({width}));
}

Tensor GATConv::propagate(const Tensor& x, const Edges& given) const {
  const extend::Call call("GATConv");
  if (given.weights.defined()) extend::fail("it learns its own edge weights, and takes none");
  const Tensor h =
      reshape(project_nodes(lin, x), {given.nodes, options_.heads, att_src.shape()[2]});

  Edges edges = given;
  Tensor is_old_loop;
  if (options_.add_self_loops) {
    const Tensor every_node = arange(edges.nodes).to(x.device());
    edges.sources = cat({given.sources, every_node});
    edges.targets = cat({given.targets, every_node});
    is_old_loop = pad(given.sources == given.targets, {0, edges.nodes});
  }

  Tensor scores =
      leaky_relu(edges.at_sources(sum(h * att_src, 2)) + edges.at_targets(sum(h * att_dst, 2)),
                 options_.negative_slope);
  // Masking the loops that were given, and not removing them, keeps every shape known in advance.
  if (is_old_loop.defined()) {
    scores = where(unsqueeze(is_old_loop, 1), -std::numeric_limits<double>::infinity(), scores);
  }
  const Tensor attention = dropout(edges.softmax(scores), options_.dropout, is_training());

  const Tensor heads = edges.aggregate(unsqueeze(attention, 2) * edges.at_sources(h));
  const Tensor y = options_.concat ? flatten(heads, 1) : mean(heads, 1);
  return bias.defined() ? y + bias : y;
}

std::string GATConv::describe() const {
  return fmt::format("GATConv({}, {}, heads {})", lin.weight.shape()[1], att_src.shape()[2],
                     options_.heads);
}

}  // namespace gradus::nn
