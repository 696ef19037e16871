// The interceptor that writes each op down. The ops also run, so that the function sees real shapes
// and builds a real graph, whose backward sweep is then recorded like anything else.
#include "trace/recorder.hpp"

#include <list>
#include <unordered_map>

#include "base/random_bits.hpp"
#include "base/scoped.hpp"
#include "graph/apply.hpp"
#include "trace/opaque_call.hpp"

namespace gradus::detail {
namespace {

class ValueWasRead : public Error {
 public:
  explicit ValueWasRead(const Error& error) : Error(error) {}
};

class Recorder final : public Interceptor {
 public:
  Tensor argument(const Tensor& given, std::size_t position) {
    Node& node = node_of(given);
    if (is_leaf(node)) return handle_to(shadow_of(node, position));
    const Scoped plain(modes.interceptor, nullptr);
    return marked(detach(given), Origin::argument, position);
  }

  Program finish(const TensorList& results) && {
    bool has_tracked_result = false;
    for (const Tensor& result : results) {
      Node& node = stand_in(node_of(result));
      has_tracked_result = has_tracked_result || (node.tracked && !node.swept);
      program_.outputs.push_back({Output::result, 0, id_of(node)});
    }
    for (std::uint32_t i = 0; i < shadows_.size(); ++i) note_writes(i);
    for (const FlagUse& use : flags_) program_.flags.push_back(use);
    const bool writes = program_.outputs.size() > results.size();
    program_.needs_graph = program_.needs_graph || (has_tracked_result && !writes);
    return std::move(program_);
  }

  Tensor apply(const Op& op, Inputs inputs, Attributes attributes) override {
    pool::Vector<Input> swapped;
    std::vector<ValueId> ids;
    for (const Input input : inputs) {
      swapped.emplace_back(stand_in(*input.node));
      if (!op.is_identity || ids.empty()) ids.push_back(id_of(*swapped.back().node));
    }
    Tensor result = Interceptor::apply(op, Inputs(swapped), attributes);
    if (op.is_identity) {
      mark(node_of(result), ids.front());
      return result;
    }
    result = marked(std::move(result), Origin::computed, 0);
    Instruction& instruction = program_.code.back();
    instruction.op = &op;
    instruction.inputs = std::move(ids);
    instruction.attributes.assign(attributes.begin(), attributes.end());
    if (op.family == Family::source) instruction.attributes[0] = program_.draws++;
    return result;
  }

  Node& stand_in(Node& node) override {
    return is_marked(node) || !is_leaf(node) ? node : shadow_of(node, std::nullopt);
  }

  Node& to_write(Node& leaf) override { return stand_in(leaf); }
  void wrote(Node& leaf, Node& source) override { mark(leaf, id_of(source)); }

  Node& to_read(Node& node) override {
    if (!is_marked(node) && !is_leaf(node) && !node.storage.is_borrowed()) return node;
    try {
      fail(
          "a compiled function cannot read the value of {}, which will differ from call to call. "
          "Choose between tensors with where(), or return the tensor and read it outside",
          describe(node));
    } catch (const Error& error) {
      throw ValueWasRead(error);
    }
  }

  bool& flag(const std::shared_ptr<bool>& value) override {
    const auto [known, is_new] = flag_uses_.try_emplace(value.get());
    if (is_new) known->second = &flags_.emplace_back(FlagUse{value, *value, *value});
    return known->second->after;
  }

  // A custom op's function that reads raw values stays a call.
  TensorList call(const ListFunction& function, const TensorList& inputs) override {
    const std::uint32_t draws = program_.draws;
    try {
      return function(inputs);
    } catch (const ValueWasRead&) {
      program_.draws = draws;  // what it recorded so far is dead code
    }
    std::vector<ValueId> ids;
    const TensorList swapped = map_tensors(inputs, [&](const Tensor& input) {
      ids.push_back(id_of(stand_in(node_of(input))));
      return handle_to(stand_in(node_of(input)));
    });
    const Scoped plain(modes.interceptor, nullptr);
    const NoGrad untracked;
    TensorList results = function(swapped);
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (!results[i].defined()) continue;
      results[i] = marked(detach(results[i]), Origin::computed, 0);
      program_.code.back().op =
          program_.own_ops.emplace_back(opaque_call(function, i, view_of(results[i]))).get();
      program_.code.back().inputs = ids;
    }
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
    copy.where = leaf.where;
    shadow.value = copy.annex->position;
    const bool has_gradient = leaf.role == Role::variable && original.has_grad();
    if (has_gradient) {
      copy.annex->gradient = shadow.gradient =
          marked(detach(original.grad()), Origin::gradient, known->second);
    }
    program_.needs_graph = program_.needs_graph || leaf.has_hooks();
    program_.leaves.push_back({argument ? Tensor() : original, argument.value_or(0),
                               leaf.value.dtype, leaf.tracked, has_gradient, leaf.has_hooks()});
    shadows_.push_back(std::move(shadow));
    return copy;
  }

  void note_writes(std::uint32_t index) {
    const Shadow& shadow = shadows_[index];
    const Annex& now = *node_of(shadow.copy).annex;
    if (now.position != shadow.value)
      program_.outputs.push_back({Output::leaf, index, now.position});
    if (now.gradient.is(shadow.gradient)) return;
    program_.needs_graph = program_.needs_graph || node_of(shadow.original).role == Role::result;
    program_.outputs.push_back({Output::gradient, index,
                                now.gradient.defined() ? id_of(node_of(now.gradient)) : no_value});
  }

  std::uint64_t mark_ = new_mark();
  Program program_;
  std::vector<Shadow> shadows_;
  std::list<FlagUse> flags_;
  std::unordered_map<const Node*, std::size_t> leaves_;
  std::unordered_map<const Node*, ValueId> constants_;
  std::unordered_map<const bool*, FlagUse*> flag_uses_;
};

}  // namespace

Program record(const ListFunction& f, std::span<const Tensor> arguments) {
  Recorder recorder;
  TensorList stand_ins;
  for (const Tensor& argument : arguments)
    stand_ins.push_back(recorder.argument(argument, stand_ins.size()));

  KeyStream keys = current_key_stream();
  const Scoped own_keys(private_keys, &keys);
  const Scoped unlogged(key_log, nullptr);
  const Scoped recording(modes.interceptor, &recorder);
  const TensorList results = [&] {
    const Callback callback;
    return f(stand_ins);
  }();
  return std::move(recorder).finish(results);
}

}  // namespace gradus::detail
