// Takes a snapshot: lists the nodes, finds or recomputes their values, and has the engine sweep a
// copy of the graph, so that the graph itself is left as it was.
#include "inspect/snapshot.hpp"

#include <gradus/create.hpp>
#include <unordered_map>

#include "base/random_keys.hpp"
#include "base/scoped.hpp"
#include "engine/sweep.hpp"
#include "graph/make_node.hpp"
#include "ops/transfer.hpp"

namespace gradus::detail {
namespace {

std::span<const Edge> operands_of(const Node& node) {
  return node.inputs().subspan(node.input_count > 0 && node.op->wraps_value ? 1 : 0);
}

Kind kind_of(const Node& node, bool is_root, bool has_name) {
  if (node.role == Role::variable) return Kind::parameter;
  if (node.role == Role::buffer) return Kind::buffer;
  if (is_root) return Kind::output;
  if (node.input_count > 0) return Kind::op;
  return node.value.rank == 0 && !has_name ? Kind::number : Kind::input;
}

// Depth first and from left to right, which is close to the order of the user's program.
std::vector<Item> list_nodes(const Node& root) {
  std::vector<Item> items;
  std::unordered_map<const Node*, Id> ids;
  std::vector<std::pair<const Node*, std::size_t>> path{{&root, 0}};
  while (!path.empty()) {
    auto& [node, next] = path.back();
    const auto operands = operands_of(*node);
    if (next < operands.size()) {
      if (const Node* input = operands[next++].node; !ids.contains(input))
        path.emplace_back(input, 0);
      continue;
    }
    Item item{};
    item.node = node;
    item.label = node->annex != nullptr ? node->annex->name : "";
    item.kind = kind_of(*node, node == &root, !item.label.empty());
    for (const Edge& edge : operands) {
      item.inputs.push_back(ids[edge.node]);
      if (edge.node->time > node->time) items[item.inputs.back()].changed = true;
    }
    ids[node] = static_cast<Id>(items.size());
    items.push_back(std::move(item));
    path.pop_back();
  }
  return items;
}

void find_values(std::vector<Item>& items) {
  const NoGrad untracked;
  std::vector<Tensor> values;
  for (Item& item : items) {
    const auto is_known = [&](Id id) { return values[id].defined(); };
    if (item.node->value.data != nullptr) {
      if (!item.changed) item.value = detach(handle_to(const_cast<Node&>(*item.node)));
    } else if (!item.inputs.empty() && std::ranges::all_of(item.inputs, is_known)) {
      const std::uint64_t draws = private_keys->draws;
      item.value = GraphSnapshot::rerun(item, values);
      if (private_keys->draws != draws) item.value = {};  // it would not be the same again
    } else {
      item.changed = item.changed ||
                     std::ranges::any_of(item.inputs, [&](Id id) { return items[id].changed; });
    }
    values.push_back(item.value);
  }
}

// A copy of the graph that holds the snapshot's values, for the engine to sweep.
class Replica final : public Observer {
 public:
  Replica(GraphSnapshot& snapshot, const GraphSnapshot::Listener& listener)
      : snapshot_(snapshot), listener_(listener), is_cut_off_(snapshot.items.size()) {
    for (const Item& item : snapshot.items) {
      nodes_.push_back(copy(item));
      ids_[&node_of(nodes_.back())] = static_cast<Id>(nodes_.size() - 1);
    }
    for (auto id = static_cast<Id>(nodes_.size()); id-- > 0;) {
      if (!is_cut_off_[id]) continue;
      for (const Id input : snapshot.items[id].inputs) is_cut_off_[input] = true;
    }
  }

  void sweep() {
    const NoGrad first_order;
    Sweep pass(node_of(nodes_.back()), {.keeps_all = true, .observer = listener_ ? this : nullptr});
    pass.run(filled_like(snapshot_.root().node->value, 1));
    for (Place place = 0; place < pass.ancestry().size(); ++place) {
      snapshot_.items[ids_.at(&pass.ancestry().node(place))].gradient = pass.take(place);
    }
    for (std::size_t id = 0; id < nodes_.size(); ++id) {
      Item& item = snapshot_.items[id];
      if (is_cut_off_[id]) item.gradient = {};
      if (!is_cut_off_[id] || item.changed || item.node->annex == nullptr) continue;
      const std::lock_guard guard(item.node->annex->gradient.lock);
      if (snapshot_.root().node->swept) item.gradient = item.node->annex->gradient.get();
      item.gradient_is_stored = item.gradient.defined();
    }
  }

 private:
  Tensor copy(const Item& item) {
    const Node& original = *item.node;
    // A node whose value is unknown stands as one repeated zero, which nothing will read.
    const Tensor value = item.value.defined()
                             ? item.value
                             : moved_to(zeros({}, original.value.dtype), original.value.device);
    Layout layout(view_of(value));
    layout.broadcast_to(original.value.dims());
    Tensor tensor = make_tensor(layout, &node_of(value), original.op, original.input_count,
                                original.attributes());
    Node& node = node_of(tensor);
    node.where = original.where;
    node.time = 0;
    node.tracked = original.tracked;

    const std::size_t hidden = original.input_count - item.inputs.size();
    for (std::size_t i = 0; i < original.input_count; ++i) {
      Node& input = node_of(i < hidden ? value : nodes_[item.inputs[i - hidden]]);
      if (i < hidden) input.time = 0;
      input.holders.add(Node::handle);
      ++node.input_count;
      node.inputs()[i] = {&input,
                          original.inputs()[i].tracked && can_differentiate(item, i, hidden), true};
      node.depth = std::max(node.depth, input.depth + 1);
    }
    return tensor;
  }

  bool can_differentiate(const Item& item, std::size_t input, std::size_t hidden) {
    const Reads reads = item.node->op->reads_for(input);
    const Item* missing = (reads & reads_output) != 0 && !item.value.defined() ? &item : nullptr;
    for (std::size_t j = 0; reads != 0 && j < item.inputs.size(); ++j) {
      const Item& operand = snapshot_.items[item.inputs[j]];
      if ((reads & reads_input(j + hidden)) != 0 && !operand.value.defined()) missing = &operand;
    }
    if (missing == nullptr) return true;
    is_cut_off_[item.inputs[input - hidden]] = true;
    if (snapshot_.obstacle.empty()) snapshot_.obstacle = why_unknown(*missing);
    return false;
  }

  [[nodiscard]] std::string why_unknown(const Item& item) const {
    if (!item.changed) return fmt::format("backward() has released {}", describe(*item.node));
    const Item* leaf = &item;
    while (!leaf->inputs.empty()) {
      leaf = &snapshot_.items[*std::ranges::find_if(
          leaf->inputs, [&](Id id) { return snapshot_.items[id].changed; })];
    }
    return fmt::format("{} has changed since it was read: it was written at {}",
                       describe(*leaf->node), describe(leaf->node->annex->last_write));
  }

  void on_step(const Node& node, const Tensor& /*gradient*/) override {
    snapshot_.steps.push_back(ids_.at(&node));
  }

  void on_term(std::size_t input, const Tensor& term, const Tensor& total) override {
    const Id step = snapshot_.steps.back();
    const Item& item = snapshot_.items[step];
    const std::size_t operand = input - (item.node->input_count - item.inputs.size());
    listener_({step, operand, item.inputs[operand], term, total});
  }

  GraphSnapshot& snapshot_;
  const GraphSnapshot::Listener& listener_;
  std::vector<Tensor> nodes_;
  std::unordered_map<const Node*, Id> ids_;
  std::vector<bool> is_cut_off_;  // a part of its gradient could not be computed
};

}  // namespace

GraphSnapshot::GraphSnapshot(const Tensor& y, Sweeping sweeping, const Listener& listener)
    : result(y), items(list_nodes(node_of(y))) {
  KeyStream keys = current_key_stream();
  const Scoped own_keys(private_keys, &keys);
  const Scoped plain(modes.interceptor, nullptr);
  find_values(items);
  const Node& node = node_of(y);
  if (node.tracked && (sweeping == Sweeping::always || node.value.count == 1))
    Replica(*this, listener).sweep();
}

Tensor GraphSnapshot::rerun(const Item& item, const std::vector<Tensor>& values) {
  pool::Vector<Input> inputs;
  if (item.node->op->wraps_value) inputs.emplace_back(values[item.inputs.front()]);  // not read
  for (const Id id : item.inputs) inputs.emplace_back(values[id]);
  return item.node->op->rerun(inputs, item.node->attributes());
}

std::string op_name(const Item& item) {
  if (item.node->role == Role::variable) return "variable";
  if (item.node->role == Role::buffer) return "buffer";
  return item.node->op != nullptr ? item.node->op->name : "constant";
}

std::string path_of(const ScopePath* scope) {
  std::string path;
  for (; scope != nullptr; scope = scope->parent) {
    path.insert(0, path.empty() ? scope->name : scope->name + '.');
  }
  return path;
}

}  // namespace gradus::detail
