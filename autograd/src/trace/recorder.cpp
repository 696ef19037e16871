// The interceptor that writes each op down. The ops also run, so that the function sees real shapes
// and builds a real graph, whose backward sweep is then recorded like anything else.
#include "trace/recorder.hpp"

#include <list>
#include <unordered_map>

#include "base/random_keys.hpp"
#include "base/scoped.hpp"
#include "graph/apply.hpp"
#include "ops/random.hpp"
#include "trace/opaque_call.hpp"

namespace gradus::detail {
namespace {

// Runs a custom op's function unrecorded, and tells `notice` of each tensor that it touches.
class Watcher final : public Interceptor {
 public:
  explicit Watcher(std::function<Node&(Node&)> notice) : notice_(std::move(notice)) {
    outer_ = nullptr;
  }

  Tensor apply(const Op& op, Inputs inputs, Attributes attributes) override {
    return apply_to_stand_ins(op, inputs, attributes);
  }
  Node& stand_in(Node& node) override { return notice_(node); }
  Node& to_read(Node& node) override { return notice_(node); }
  Node& to_write(Node& leaf) override { return notice_(leaf); }

 private:
  std::function<Node&(Node&)> notice_;
};

class Recorder final : public Interceptor {
 public:
  Tensor argument(const Tensor& given, std::size_t position) {
    Node& node = node_of(given);
    if (is_leaf(node)) return handle_to(shadow_of(node, position));
    const Scoped plain(modes.interceptor, nullptr);
    Tensor placeholder = marked(detach(given), Origin::argument, position);
    node_of(placeholder).is_number = node.is_number;
    return placeholder;
  }

  [[nodiscard]] bool needs_graph() const { return program_.needs_graph; }
  Program& program() { return program_; }

  Program finish(const TensorList& results) && {
    bool has_tracked_result = false;
    for (const Tensor& result : results) {
      Node& node = stand_in(node_of(result));
      has_tracked_result = has_tracked_result || (node.tracked && !node.swept);
      program_.outputs.push_back({Output::result, 0, id_of(node)});
    }
    for (std::uint32_t i = 0; i < shadows_.size(); ++i) note_writes(i);
    for (const FlagUse& use : flags_) program_.flags.push_back(use);
    // A step that only updates buffers, as batch normalisation does, is still a part of a model.
    const bool trains = std::ranges::any_of(program_.outputs, [&](const Output& output) {
      return output.kind != Output::result && output.value != no_value &&
             node_of(shadows_[output.index].original).role == Role::variable;
    });
    program_.needs_graph = program_.needs_graph || (has_tracked_result && !trains);
    return std::move(program_);
  }

  Tensor apply(const Op& op, Inputs inputs, Attributes attributes) override {
    std::vector<ValueId> ids;
    for (const Input input : inputs.first(op.is_identity ? 1 : inputs.size()))
      ids.push_back(id_of(stand_in(*input.node)));
    Tensor result = apply_to_stand_ins(op, inputs, attributes);
    if (op.is_identity) {
      mark(node_of(result), ids.front());
      return result;
    }
    if (view_of(result).device == cpu) stay_on_cpu(ids);
    result = marked(std::move(result), Origin::computed, 0);
    Instruction& instruction = program_.code.back();
    instruction.op = &op;
    instruction.inputs = std::move(ids);
    instruction.attributes.assign(attributes.begin(), attributes.end());
    if (op.family == Family::source) instruction.attributes[draw_key] = program_.draws++;
    return result;
  }

  Node& stand_in(Node& node) override {
    return is_marked(node) || !is_leaf(node) ? node : shadow_of(node, std::nullopt);
  }

  Node& to_write(Node& leaf) override { return stand_in(leaf); }
  void wrote(Node& leaf, Node& source) override { mark(leaf, id_of(source)); }

  Node& to_read(Node& node) override {
    if (!is_marked(node) && !is_leaf(node) && !node.storage.is_borrowed()) return node;
    refuse_read(node, "differs from one call of a compiled function to the next");
  }

  bool& flag(const std::shared_ptr<bool>& value) override {
    const auto [known, is_new] = flag_uses_.try_emplace(value.get());
    if (is_new) known->second = &flags_.emplace_back(FlagUse{value, *value, *value});
    return known->second->after;
  }

  // A custom op's function that reads raw values stays a call.
  TensorList call(const ListFunction& function, const TensorList& inputs) override {
    const std::uint32_t draws = program_.draws;
    const std::uint64_t borrowings = modes.borrowings;
    try {
      return function(inputs);
    } catch (const RefusedRead&) {
      program_.draws = draws;  // what it recorded so far is dead code
    }
    std::vector<ValueId> ids;
    const Scoped plain(modes.interceptor, nullptr);
    const NoGrad untracked;
    const TensorList unmarked = map_tensors(inputs, [&](const Tensor& input) {
      Node& node = stand_in(node_of(input));
      ids.push_back(id_of(node));
      return detach(handle_to(node));
    });
    // A replay could not give it a tensor that it captures and that changes.
    Watcher watcher([&](Node& node) -> Node& {
      program_.needs_graph = program_.needs_graph || is_marked(node) || is_leaf(node);
      return stand_in(node);
    });
    modes.interceptor = &watcher;
    TensorList results = function(unmarked);
    modes.interceptor = nullptr;
    modes.borrowings = borrowings;
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (!results[i].defined()) continue;
      results[i] = marked(detach(results[i]), Origin::computed, 0);
      program_.code.back().op =
          program_.own_ops.emplace_back(opaque_call(function, i, view_of(results[i]))).get();
      program_.code.back().inputs = ids;
      stay_on_cpu(std::array{static_cast<ValueId>(program_.code.size() - 1)});
    }
    stay_on_cpu(ids);
    return results;
  }

 private:
  struct Shadow {
    Tensor original, copy;
    ValueId value;
    Tensor gradient;
  };

  // A tracked result from outside counts too, so that no sweep runs on into the caller's graph.
  static bool is_leaf(const Node& node) { return node.role != Role::result || node.tracked; }

  // A replay does all of the CPU's work first, so none of that can wait for a device.
  void stay_on_cpu(std::span<const ValueId> ids) {
    for (const ValueId id : ids) {
      program_.needs_graph = program_.needs_graph || program_.code[id].device != cpu;
    }
  }

  [[nodiscard]] bool is_marked(const Node& node) const {
    return node.annex != nullptr && node.annex->mark == mark_;
  }

  void mark(Node& node, ValueId id) const {
    node.make_annex().mark = mark_;
    node.annex->position = id;
  }

  ValueId add(const View& value, Origin origin, std::size_t index) {
    program_.code.push_back({.origin = origin,
                             .index = static_cast<std::uint32_t>(index),
                             .dtype = value.dtype,
                             .device = value.device,
                             .shape = value.shape(),
                             .where = call_site.where});
    return static_cast<ValueId>(program_.code.size() - 1);
  }

  Tensor marked(Tensor t, Origin origin, std::size_t index) {
    mark(node_of(t), add(view_of(t), origin, index));
    return t;
  }

  ValueId id_of(Node& node) {
    if (is_marked(node)) return node.annex->position;
    const auto [known, is_new] = constants_.try_emplace(&node);
    if (is_new) {
      known->second = add(node.value, Origin::constant, program_.constants.size());
      program_.constants.push_back(handle_to(node));
    }
    return known->second;
  }

  Node& shadow_of(Node& leaf, std::optional<std::size_t> argument) {
    const auto [known, is_new] = leaves_.try_emplace(&leaf, shadows_.size());
    if (!is_new) {
      // One tensor in two places: a later call may have two different ones there.
      program_.needs_graph =
          program_.needs_graph || argument || !program_.leaves[known->second].captured.defined();
      return node_of(shadows_[known->second].copy);
    }
    const Scoped plain(modes.interceptor, nullptr);
    const Tensor original = handle_to(leaf);
    const std::string name = original.name();
    Shadow shadow{
        original,
        leaf.role == Role::buffer ? extend::buffer(original, name) : variable(original, name),
        0,
        {}};
    Node& copy = node_of(marked(shadow.copy, Origin::leaf, known->second));
    copy.tracked = leaf.tracked;
    copy.role = leaf.role;
    copy.where = leaf.where;
    shadow.value = copy.annex->position;
    const bool has_gradient = leaf.role == Role::variable && original.has_grad();
    if (has_gradient) {
      shadow.gradient = marked(detach(original.grad()), Origin::gradient, known->second);
      copy.annex->gradient.set(shadow.gradient);
    }
    const bool joins_graph = leaf.role == Role::result && is_tracking_;
    program_.needs_graph = program_.needs_graph || joins_graph || leaf.has_hooks();
    program_.leaves.push_back({argument ? Tensor() : original, argument.value_or(0),
                               leaf.value.dtype, leaf.value.device, leaf.tracked, has_gradient,
                               leaf.has_hooks()});
    shadows_.push_back(std::move(shadow));
    return copy;
  }

  void note_writes(std::uint32_t index) {
    const Shadow& shadow = shadows_[index];
    const Node& copy = node_of(shadow.copy);
    const Annex& now = *copy.annex;
    program_.leaves[index].tracked_after = copy.tracked;
    program_.needs_graph = program_.needs_graph || copy.has_hooks();
    if (now.position != shadow.value)
      program_.outputs.push_back({Output::leaf, index, now.position});
    if (now.gradient.peek().is(shadow.gradient)) return;
    program_.needs_graph = program_.needs_graph || node_of(shadow.original).role == Role::result;
    program_.outputs.push_back(
        {Output::gradient, index,
         now.gradient.peek().defined() ? id_of(node_of(now.gradient.peek())) : no_value});
  }

  std::uint64_t mark_ = new_mark();
  bool is_tracking_ = modes.tracking;
  Program program_;
  std::vector<Shadow> shadows_;
  std::list<FlagUse> flags_;
  std::unordered_map<const Node*, std::size_t> leaves_;
  std::unordered_map<const Node*, ValueId> constants_;
  std::unordered_map<const bool*, FlagUse*> flag_uses_;
};

}  // namespace

Program* program_being_recorded() {
  auto* recorder = dynamic_cast<Recorder*>(modes.interceptor);
  return recorder != nullptr ? &recorder->program() : nullptr;
}

Program record(const ListFunction& f, std::span<const Tensor> arguments) {
  Recorder recorder;
  TensorList stand_ins;
  for (const Tensor& argument : arguments)
    stand_ins.push_back(recorder.argument(argument, stand_ins.size()));

  KeyStream keys = current_key_stream();
  keys.was_reseeded = false;
  const Scoped own_keys(private_keys, &keys);
  const Scoped unlogged(key_log, nullptr);
  const Scoped recording(modes.interceptor, &recorder);
  const std::uint64_t borrowings = modes.borrowings;
  TensorList results;
  try {
    const Callback callback;
    results = f(stand_ins);
  } catch (const Error&) {
    // Cut off from a graph outside, the function may fail where by itself it will not.
    if (!recorder.needs_graph()) throw;
  }
  Program program = std::move(recorder).finish(results);
  // Memory that the function borrows for itself may be gone by the time of a replay.
  program.needs_graph = program.needs_graph || keys.was_reseeded || modes.borrowings != borrowings;
  return program;
}

}  // namespace gradus::detail
