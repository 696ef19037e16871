// Moving rows between a graph's nodes and its edges, and the layer built on that.
#include <gradus/create.hpp>
#include <gradus/extend.hpp>
#include <gradus/indexing.hpp>
#include <gradus/nn/message_passing.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/segments.hpp>

#include "checks.hpp"

namespace gradus::nn {
namespace {

void require_row_for_each(std::string_view what, std::int64_t count, const Tensor& t) {
  if (t.rank() == 0 || t.shape()[0] != count) {
    extend::fail("expected a row for each of the {} {}, but the shape is {}", count, what,
                 t.shape());
  }
}

// `values` [rows], shaped to scale the rows of `t`.
Tensor beside_rows_of(const Tensor& t, const Tensor& values) {
  Shape column{values.numel()};
  while (column.rank() < t.rank()) column.push_back(1);
  return reshape(values, column);
}

Tensor zeros_by_node(const Edges& edges, const Tensor& messages) {
  Shape shape = messages.shape();
  *shape.begin() = edges.nodes;
  return new_zeros(messages, shape);
}

// For each edge, the largest of the messages to its target, untracked.
Tensor largest_rival(const Edges& edges, const Tensor& messages) {
  return edges.at_targets(extend::segment_max(messages, edges.targets, edges.nodes));
}

}  // namespace

Edges::Edges(const Tensor& edge_index, Integer node_count, const Tensor& edge_weight,
             Location where)
    : weights(edge_weight), nodes(node_count.value) {
  const extend::Call call("Edges", where);
  detail::require_at_least("the number of nodes", nodes, 0);
  if (edge_index.dtype() != i64 || edge_index.rank() != 2 || edge_index.shape()[0] != 2) {
    extend::fail("edge_index must be i64 [2, edges], of sources and targets, but is {} {}",
                 edge_index.dtype(), edge_index.shape());
  }
  sources = edge_index[0];
  targets = edge_index[1];
  if (weights.defined() && weights.shape() != sources.shape()) {
    extend::fail("edge_weight must have the shape {}, but has {}", sources.shape(),
                 weights.shape());
  }
}

Tensor Edges::at_sources(const Tensor& x, Location where) const {
  const extend::Call call("at_sources", where);
  require_row_for_each("nodes", nodes, x);
  return index_select(x, 0, sources);
}

Tensor Edges::at_targets(const Tensor& x, Location where) const {
  const extend::Call call("at_targets", where);
  require_row_for_each("nodes", nodes, x);
  return index_select(x, 0, targets);
}

Tensor Edges::aggregate(const Tensor& messages, Aggregation how, Location where) const {
  const extend::Call call("aggregate", where);
  require_row_for_each("edges", targets.numel(), messages);
  if (how == Aggregation::sum)
    return index_add(zeros_by_node(*this, messages), 0, targets, messages);
  if (how == Aggregation::mean) {
    const Tensor degrees = aggregate(new_zeros(messages, targets.shape()) + 1);
    return aggregate(messages) / beside_rows_of(messages, maximum(degrees, 1));
  }
  // The mean of the messages that no other beats, so that ties split the gradient.
  const Tensor wins = ~(messages < largest_rival(*this, messages));
  return aggregate(gradus::where(wins, messages, 0)) /
         maximum(aggregate(wins.to(messages.dtype())), 1);
}

Tensor Edges::softmax(const Tensor& scores, Location where) const {
  const extend::Call call("softmax", where);
  require_row_for_each("edges", targets.numel(), scores);
  detail::require_floating("the scores", scores.dtype());
  // Less each node's largest score, nothing overflows and every sum is at least 1; or it is 0, at a
  // node whose scores are all -inf.
  const Tensor shift = largest_rival(*this, scores);
  const Tensor terms = exp(scores - gradus::where(isinf(shift), 0, shift));
  const Tensor totals = aggregate(terms);
  return terms / at_targets(gradus::where(totals == 0, 1, totals));
}

Tensor MessagePassing::operator()(const Tensor& x, const Tensor& edge_index,
                                  const Tensor& edge_weight, Location where) const {
  return call(where, [&] {
    const Edges edges = [&] {
      const extend::Call inside(name_);
      if (x.rank() == 0) extend::fail("the features are a scalar, with no axis of nodes");
      return Edges(edge_index, x.shape()[0], edge_weight);
    }();
    return propagate(x, edges);
  });
}

Tensor MessagePassing::propagate(const Tensor& x, const Edges& edges) const {
  const Tensor messages = message(x, edges);
  const Tensor aggregate = [&] {
    const extend::Call call(name_);
    return edges.aggregate(messages, aggregation_);
  }();
  return update(aggregate, x);
}

Tensor MessagePassing::message(const Tensor& x, const Edges& edges) const {
  const extend::Call call(name_);
  const Tensor rows = edges.at_sources(x);
  return edges.weights.defined() ? beside_rows_of(rows, edges.weights) * rows : rows;
}

Tensor MessagePassing::update(const Tensor& aggregate, const Tensor& /*x*/) const {
  return aggregate;
}

Tensor MessagePassing::forward(const Tensor& /*x*/) const {
  const extend::Call call(name_);
  extend::fail("a graph is needed too: call it as layer(x, edge_index)");
}

}  // namespace gradus::nn
