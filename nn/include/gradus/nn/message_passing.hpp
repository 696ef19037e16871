// The base of layers that pass messages along a graph's edges, at a cost linear in their number.
#pragma once

#include <cstdint>
#include <gradus/nn/module.hpp>

namespace gradus::nn {

/// How the messages that reach a node are combined. A node that none reaches gets zeros.
enum class Aggregation : std::uint8_t { sum, mean, max };

/// The edges of a graph, and the moves between a row for each node and a row for each edge.
struct Edges {
  /// From an i64 `edge_index` [2, edges] of sources and targets below `node_count`, and optionally
  /// `edge_weight` [edges]. An undirected edge is listed both ways. A node that is out of range is
  /// an error in the first move that meets it.
  Edges(const Tensor& edge_index, Integer node_count, const Tensor& edge_weight = {},
        Location where = Location::current());

  /// For each edge, the row of `x` [nodes, ...] at its source, or at its target.
  [[nodiscard]] Tensor at_sources(const Tensor& x, Location where = Location::current()) const;
  [[nodiscard]] Tensor at_targets(const Tensor& x, Location where = Location::current()) const;

  /// For each node, the `messages` [edges, ...] that reach it, combined.
  [[nodiscard]] Tensor aggregate(const Tensor& messages, Aggregation how = Aggregation::sum,
                                 Location where = Location::current()) const;

  /// The softmax of `scores` [edges, ...] among the edges that have the same target.
  [[nodiscard]] Tensor softmax(const Tensor& scores, Location where = Location::current()) const;

  Tensor sources, targets;  ///< [edges]
  Tensor weights;           ///< [edges], or undefined.
  std::int64_t nodes;
};

/// A layer from features [nodes, ...] and a graph to new features. Each edge carries a `message`,
/// and each node's aggregate goes through `update`. Override those two, or all of `propagate`.
class MessagePassing : public Module {
 public:
  /// `name` is a string literal, for error messages.
  explicit MessagePassing(Aggregation aggregation = Aggregation::sum,
                          const char* name = "MessagePassing")
      : aggregation_(aggregation), name_(name) {}

  /// Runs `propagate`. The graph is given as to `Edges`.
  Tensor operator()(const Tensor& x, const Tensor& edge_index, const Tensor& edge_weight = {},
                    Location where = Location::current()) const;

 protected:
  /// update(the aggregate of message(x, edges), x).
  [[nodiscard]] virtual Tensor propagate(const Tensor& x, const Edges& edges) const;

  /// A row for each edge. By default its source's features, times its weight if it has one.
  [[nodiscard]] virtual Tensor message(const Tensor& x, const Edges& edges) const;

  /// A row for each node. By default, `aggregate` itself.
  [[nodiscard]] virtual Tensor update(const Tensor& aggregate, const Tensor& x) const;

 private:
  Tensor forward(const Tensor& x) const override;

  Aggregation aggregation_;
  const char* name_;
};

}  // namespace gradus::nn
