// Folds a snapshot, and words its boxes.
#include "inspect/boxes.hpp"

#include <map>
#include <set>
#include <tuple>

#include "inspect/summary.hpp"

namespace gradus::detail {
namespace {

int depth_of(const ScopePath* scope) {
  int depth = 0;
  for (; scope != nullptr; scope = scope->parent) ++depth;
  return depth;
}

const ScopePath* cut_to(const ScopePath* scope, int depth) {
  for (int own = depth_of(scope); own > depth; --own) scope = scope->parent;
  return scope;
}

const ScopePath* common_scope(const ScopePath* a, const ScopePath* b) {
  while (a != b) depth_of(a) > depth_of(b) ? a = a->parent : b = b->parent;
  return a;
}

// A leaf is drawn in the module that holds all of its users, unless it is the caller's data.
std::vector<const ScopePath*> homes(const GraphSnapshot& snapshot) {
  std::vector<const ScopePath*> scopes(snapshot.items.size());
  std::vector<bool> is_used(scopes.size());
  for (std::size_t id = 0; id < scopes.size(); ++id) {
    const Item& item = snapshot.items[id];
    scopes[id] = item.node->scope;
    for (const Id input : item.inputs) {
      if (snapshot.items[input].node->role == Role::result) continue;
      scopes[input] = is_used[input] ? common_scope(scopes[input], scopes[id]) : scopes[id];
      is_used[input] = true;
    }
  }
  return scopes;
}

// Each folding merges more than the one before it.
struct Folding {
  enum Rule : std::uint8_t { none, by_line, by_module, across_modules, by_op } rule;
  int module_depth = 0;
};

using Key = std::tuple<Id, const ScopePath*, std::string_view, std::uint64_t, const Op*, Kind>;

bool is_in_folded_module(Folding folding, const ScopePath* scope) {
  return folding.rule == Folding::by_module && depth_of(scope) >= folding.module_depth;
}

Key key_of(Folding folding, Id id, const Item& item, const ScopePath* scope) {
  if (folding.rule == Folding::none || item.kind == Kind::output)
    return {id + 1, {}, {}, 0, {}, {}};
  if (is_in_folded_module(folding, scope))
    return {0, cut_to(scope, folding.module_depth), {}, 0, {}, {}};
  const Op* op = item.inputs.empty() ? nullptr : item.node->op;
  if (folding.rule == Folding::by_op) return {0, {}, {}, 0, op, item.kind};
  const Location where = item.node->where;
  return {0,
          folding.rule == Folding::across_modules ? nullptr : scope,
          where.file_name(),
          std::uint64_t{where.line()} << 32U | where.column(),
          op,
          item.kind};
}

// The number of boxes, or more than `most` as soon as that is certain.
std::size_t assign_boxes(const GraphSnapshot& snapshot, const std::vector<const ScopePath*>& scopes,
                         Folding folding, std::size_t most, std::vector<Id>& box_of) {
  std::map<Key, Id> boxes;
  for (Id id = 0; id < box_of.size() && boxes.size() <= most; ++id) {
    const Key key = key_of(folding, id, snapshot.items[id], scopes[id]);
    box_of[id] = boxes.try_emplace(key, static_cast<Id>(boxes.size())).first->second;
  }
  return boxes.size();
}

void take_worse(std::string& warning, std::string_view other) {
  static constexpr std::array<std::string_view, 5> order{"", "vanishing", "exploding", "infinite",
                                                         "NaN"};
  if (std::ranges::find(order, other) > std::ranges::find(order, warning)) warning = other;
}

void add_member(Box& box, Id id, const Item& item) {
  box.item = id;
  ++box.members;
  box.value = item.absence();
  box.gradient.clear();
  if (item.value.defined()) {
    const Summary value(item.value);
    box.value = value.text;
    take_worse(box.value_warning, value.value_warning());
  }
  if (item.gradient.defined()) {
    const Summary gradient(item.gradient);
    box.gradient = gradient.text;
    take_worse(box.gradient_warning, gradient.gradient_warning());
  }
}

void name_box(Box& box, const Item& item) {
  box.title = box.is_module ? path_of(box.scope) : item.label;
  box.op = box.is_module
               ? fmt::format("module of {} node{}", box.members, box.members == 1 ? "" : "s")
           : item.inputs.empty() && item.kind != Kind::output ? kind_name(item.kind)
                                                              : op_name(item);
  if (item.kind == Kind::parameter && !box.is_module) {
    box.op = item.node->tracked ? "variable" : "frozen variable";
  }
  if (!box.is_module && box.members > 1) box.op += fmt::format(" ×{}", box.members);
  if (box.is_module) box.scope = box.scope->parent;
  const View& view = item.node->value;
  if (view.rank > 0) box.shape = fmt::format("{} {}", view.dtype, view.shape());
}

}  // namespace

Boxes::Boxes(const GraphSnapshot& snapshot, std::size_t most) : box_of(snapshot.items.size()) {
  const std::vector<const ScopePath*> scopes = homes(snapshot);
  std::vector<Folding> foldings{{Folding::none}, {Folding::by_line}};
  for (int depth = depth_of(std::ranges::max(scopes, {}, depth_of)); depth > 0; --depth) {
    foldings.push_back({Folding::by_module, depth});
  }
  foldings.push_back({Folding::across_modules});
  const auto fitting = std::ranges::find_if(foldings, [&](Folding each) {
    return assign_boxes(snapshot, scopes, each, most, box_of) <= most;
  });
  const Folding chosen = fitting != foldings.end() ? *fitting : Folding{Folding::by_op};
  all.resize(assign_boxes(snapshot, scopes, chosen, box_of.size(), box_of));

  std::set<std::pair<Id, Id>> edges;
  for (Id id = 0; id < box_of.size(); ++id) {
    const Item& item = snapshot.items[id];
    Box& box = all[box_of[id]];
    box.is_module = is_in_folded_module(chosen, scopes[id]) && item.kind != Kind::output;
    box.scope = box.is_module      ? cut_to(scopes[id], chosen.module_depth)
                : box.members == 0 ? scopes[id]
                                   : common_scope(box.scope, scopes[id]);
    add_member(box, id, item);
    for (const Id input : item.inputs) {
      if (box.is_module && box_of[input] == box_of[id]) continue;
      if (chosen.rule == Folding::none || edges.emplace(box_of[input], box_of[id]).second) {
        box.inputs.push_back(box_of[input]);
      }
    }
  }
  for (Box& box : all) name_box(box, snapshot.items[box.item]);

  if (chosen.rule == Folding::none) return;
  folding = fmt::format("{} nodes, folded into {} boxes by {}. A box shows the last of its nodes.",
                        box_of.size(), all.size(),
                        chosen.rule == Folding::by_module ? "module and by repetition"
                        : chosen.rule == Folding::by_op   ? "op"
                                                          : "repetition");
}

const char* kind_name(Kind kind) {
  static constexpr std::array names{"parameter", "buffer", "input", "number", "op", "output"};
  return names.at(static_cast<std::size_t>(kind));
}

}  // namespace gradus::detail
