// The tracked nodes behind a result, numbered, and put in an order for sweeping.
#pragma once

#include <cstdint>
#include <span>

#include "graph/node.hpp"

namespace gradus::detail {

// A node's number within one Ancestry. The root is 0.
using Place = std::uint32_t;
inline constexpr Place nowhere = ~Place{0};

// It writes nothing to the nodes, so threads can walk the same graph at once.
class Ancestry {
 public:
  // All tracked nodes behind `root`; or, given `targets`, the paths from `root` to those.
  explicit Ancestry(Node& root, std::span<Node* const> targets = {});

  [[nodiscard]] std::size_t size() const { return members_.size(); }
  [[nodiscard]] Node& node(Place place) const { return *members_[place].node; }

  // Where each input of a node is, or `nowhere` if no gradient is to go there.
  [[nodiscard]] const Place* inputs(Place place) const {
    return input_places_.data() + members_[place].first_input;
  }

  // The nodes that have a gradient to pass on, each after all that use it.
  [[nodiscard]] std::span<const Place> order() const { return order_; }

  // The nodes at which gradients stop: variables, or targets with no other target behind them.
  [[nodiscard]] std::span<const Place> ends() const { return ends_; }

  // Whether the root also depends on a tracked tensor by a path that passes no target.
  [[nodiscard]] bool has_other_sources() const { return has_other_sources_; }

  // Fails if the graph was swept before, or if a value that it needs has been written since.
  void check_fresh() const;

  // Where a target is, or `nowhere` if the root does not depend on it.
  [[nodiscard]] Place find(const Node& target) const;

 private:
  struct Member {
    Node* node;
    std::uint32_t first_input;
    Place next_at_depth;
  };

  struct Known {
    const Node* node = nullptr;
    Place place = nowhere;
  };

  Place meet(Node& node);
  Place admit(Node& node);
  void keep_paths_to(std::span<Node* const> targets);
  [[nodiscard]] std::size_t slot_of(const Node& node) const;
  void grow_table();

  std::uint32_t least_depth_;  // nodes no deeper than this are not looked behind,
  std::uint64_t least_time_;   // and nor are those from before this
  pool::Vector<Member> members_;
  pool::Vector<Place> input_places_;
  pool::Vector<Place> order_;
  pool::Vector<Place> ends_;
  pool::Vector<Place> first_at_depth_;
  pool::Vector<Known> table_;  // a hash table of the members that can be met twice
  std::size_t table_count_ = 0;
  bool may_be_stale_ = false;
  bool has_other_sources_ = false;
};

}  // namespace gradus::detail
