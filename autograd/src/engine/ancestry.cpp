// Finds the nodes behind a result, and sorts them by Kahn's algorithm.
#include "engine/ancestry.hpp"

namespace gradus::detail {
namespace {

constexpr std::size_t usual_size = 32;

}  // namespace

Ancestry::Ancestry(Node& root, std::span<Node* const> targets) : shared_(usual_size, nowhere) {
  members_.reserve(usual_size);
  input_places_.reserve(2 * usual_size);
  leaves_.reserve(usual_size);

  // A node that is no deeper than every target cannot lead to one.
  std::uint32_t least_depth = targets.empty() ? 0 : root.depth;
  for (const Node* target : targets) least_depth = std::min(least_depth, target->depth);
  discover(root, least_depth);
  sort();
  if (!targets.empty()) keep_paths_to(targets);
}

std::size_t Ancestry::slot_of(const Node& node) const {
  const std::size_t mask = shared_.size() - 1;
  std::size_t slot = reinterpret_cast<std::uintptr_t>(&node) * 0x9E3779B97F4A7C15U >> 32U & mask;
  while (shared_[slot] != nowhere && members_[shared_[slot]].node != &node)
    slot = (slot + 1) & mask;
  return slot;
}

Place Ancestry::find(const Node& target) const {
  return &target == members_[0].node ? 0 : shared_[slot_of(target)];
}

std::span<Place> Ancestry::edges(Place place) {
  const std::size_t end =
      place + 1 < members_.size() ? members_[place + 1].first_input : input_places_.size();
  return {input_places_.data() + members_[place].first_input, input_places_.data() + end};
}

inline Place Ancestry::meet(Node& node) {
  const auto next = static_cast<Place>(members_.size());
  // Most nodes have a single link, the one that led here, and need no looking up.
  if (static_cast<std::uint32_t>(node.holders.get()) > 1) {
    Place& known = shared_[slot_of(node)];
    if (known != nowhere) {
      ++members_[known].users;
      return known;
    }
    known = next;
    ++shared_count_;
  }
  members_.push_back({&node, 0, 1});

  if (2 * shared_count_ > shared_.size()) {
    const auto before = std::exchange(shared_, pool::Vector<Place>(4 * shared_.size(), nowhere));
    for (const Place place : before) {
      if (place != nowhere) shared_[slot_of(*members_[place].node)] = place;
    }
  }
  return next;
}

void Ancestry::discover(Node& root, std::uint32_t least_depth) {
  members_.push_back({&root, 0, 0});
  for (Place place = 0; place < members_.size(); ++place) {
    const Node& node = *members_[place].node;
    members_[place].first_input = static_cast<std::uint32_t>(input_places_.size());
    if (node.role == Role::variable) leaves_.push_back(place);
    if (node.depth <= least_depth) continue;
    for (const Edge& edge : node.inputs()) {
      input_places_.push_back(edge.tracked && edge.node->tracked ? meet(*edge.node) : nowhere);
    }
  }
}

// A node is ready once every node that uses it has been passed.
void Ancestry::sort() {
  order_.reserve(members_.size());
  pool::Vector<Place> ready(members_.size());
  for (std::size_t count = 1; count > 0;) {
    const Place place = ready[--count];
    const auto inputs = edges(place);
    if (!inputs.empty()) order_.push_back(place);
    for (const Place input : inputs) {
      if (input != nowhere && --members_[input].users == 0) ready[count++] = input;
    }
  }
}

void Ancestry::keep_paths_to(std::span<Node* const> targets) {
  enum Use : std::uint8_t { none, is_target, leads_to_target };
  pool::Vector<Use> uses(members_.size(), none);
  for (const Node* target : targets) {
    if (const Place place = find(*target); place != nowhere) uses[place] = is_target;
  }
  for (auto place = order_.rbegin(); place != order_.rend(); ++place) {
    for (Place& input : edges(*place)) {
      if (input != nowhere && uses[input] == none) input = nowhere;
      if (input != nowhere) uses[*place] = leads_to_target;
    }
  }
  std::erase_if(order_, [&](Place place) { return uses[place] != leads_to_target; });
}

}  // namespace gradus::detail
