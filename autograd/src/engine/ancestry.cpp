// Finds the nodes behind a result. A node is deeper than each of its inputs, so taking the deepest
// first visits every node after all of its users.
#include "engine/ancestry.hpp"

namespace gradus::detail {
namespace {

constexpr std::size_t usual_size = 32;

void check_can_sweep(const Node& node) {
  if (node.swept) {
    fail(
        "an earlier backward() has already swept {}. Pass it {{.retain = true}} to keep the graph, "
        "or detach() a value that is carried from one step to the next",
        describe(node));
  }
  for (const Edge& edge : node.inputs()) {
    if (edge.node->time > node.time && (edge.tracked || edge.needs_value)) {
      fail(
          "{} was written at {}, after {} had read it. Sweep before writing, or compute the result "
          "again",
          describe(*edge.node), describe(edge.node->annex->last_write), describe(node));
    }
  }
}

}  // namespace

inline std::size_t Ancestry::slot_of(const Node& node) const {
  const std::size_t mask = table_.size() - 1;
  std::size_t slot = reinterpret_cast<std::uintptr_t>(&node) * 0x9E3779B97F4A7C15U >> 32U & mask;
  while (table_[slot].node != &node && table_[slot].node != nullptr) slot = (slot + 1) & mask;
  return slot;
}

void Ancestry::grow_table() {
  for (const Known known : std::exchange(table_, pool::Vector<Known>(4 * table_.size()))) {
    if (known.node != nullptr) table_[slot_of(*known.node)] = known;
  }
}

[[gnu::always_inline]] inline Place Ancestry::admit(Node& node) {
  const auto place = static_cast<Place>(members_.size());
  const std::uint32_t level =
      node.depth > least_depth_ && node.time >= least_time_ ? node.depth - least_depth_ : 0;
  members_.push_back({&node, 0, std::exchange(first_at_depth_[level], place)});
  return place;
}

inline Place Ancestry::meet(Node& node) {
  // Most nodes have a single link, the one that led here, and need no looking up.
  if (static_cast<std::uint32_t>(node.holders.get()) == 1) return admit(node);
  Known& known = table_[slot_of(node)];
  if (known.node != nullptr) return known.place;
  const Place place = admit(node);
  known = {&node, place};
  if (2 * ++table_count_ > table_.size()) grow_table();
  return place;
}

Ancestry::Ancestry(Node& root, std::span<Node* const> targets)
    : least_depth_(targets.empty() ? 0 : root.depth),
      least_time_(targets.empty() ? 0 : root.time),
      table_(usual_size) {
  // A node that is no deeper than every target, or older than every one, cannot lead to one.
  for (const Node* target : targets) {
    const bool was_written = target->annex != nullptr && target->annex->was_written;
    least_depth_ = std::min(least_depth_, target->depth);
    least_time_ = std::min(least_time_, was_written ? 0 : target->time);
  }
  const std::uint32_t levels = root.depth - least_depth_;
  first_at_depth_.assign(levels + 1, nowhere);
  members_.reserve(usual_size + levels);
  order_.reserve(usual_size + levels);
  input_places_.reserve(2 * (usual_size + levels));
  ends_.reserve(usual_size);

  admit(root);
  bool may_be_stale = false;
  for (std::uint32_t level = levels; level > 0; --level) {
    for (Place at = first_at_depth_[level]; at != nowhere;) {
      Member& member = members_[at];
      const Node& user = *member.node;
      order_.push_back(std::exchange(at, member.next_at_depth));
      member.first_input = static_cast<std::uint32_t>(input_places_.size());
      const std::uint64_t time = user.time;
      may_be_stale |= user.swept;
      for (const Edge& edge : user.inputs()) {
        Node& input = *edge.node;
        may_be_stale |= input.time > time;
        const Place place = edge.tracked && input.tracked ? meet(input) : nowhere;
        input_places_.push_back(place);
      }
    }
  }
  may_be_stale_ = may_be_stale;
  if (!targets.empty()) {
    keep_paths_to(targets);
    return;
  }
  for (Place at = first_at_depth_[0]; at != nowhere; at = members_[at].next_at_depth) {
    ends_.push_back(at);
  }
}

void Ancestry::check_fresh() const {
  if (!may_be_stale_) return;
  for (const Place place : order_) check_can_sweep(node(place));
}

Place Ancestry::find(const Node& target) const {
  return &target == &node(0) ? 0 : table_[slot_of(target)].place;
}

void Ancestry::keep_paths_to(std::span<Node* const> targets) {
  enum Use : std::uint8_t { none, is_target, leads_to_target };
  pool::Vector<Use> uses(members_.size(), none);
  for (const Node* target : targets) {
    if (const Place place = find(*target); place != nowhere) uses[place] = is_target;
  }
  const pool::Vector<Use> at_first = uses;
  // NOLINTNEXTLINE(modernize-loop-convert)
  for (auto place = order_.rbegin(); place != order_.rend(); ++place) {
    Place* first = input_places_.data() + members_[*place].first_input;
    bool leads_elsewhere = false;
    for (Place& input : std::span(first, node(*place).input_count)) {
      if (input == nowhere) continue;
      if (uses[input] == none) {
        input = nowhere;
        leads_elsewhere = true;
      } else {
        uses[*place] = leads_to_target;
      }
    }
    has_other_sources_ = has_other_sources_ || (leads_elsewhere && at_first[*place] != is_target);
  }
  has_other_sources_ = has_other_sources_ || uses[0] == none;
  std::erase_if(order_, [&](Place place) { return uses[place] != leads_to_target; });
  for (Place place = 0; place < uses.size(); ++place) {
    if (uses[place] == is_target) ends_.push_back(place);
  }
}

}  // namespace gradus::detail
