// checkpoint: a function as one custom op, whose backward rule runs the function again.
#include <gradus/pointwise.hpp>
#include <gradus/reduce.hpp>
#include <gradus/transforms.hpp>
#include <unordered_map>
#include <unordered_set>

#include "base/random_keys.hpp"
#include "base/scoped.hpp"
#include "ops/custom_op.hpp"
#include "ops/identity.hpp"
#include "transforms/linearization.hpp"

namespace gradus::detail {
namespace {

// A buffer or a frozen variable, and its value when the function first met it.
struct Remembered {
  Tensor leaf, value;
};

// Notes the tensors that a function uses but neither was given nor made.
class CaptureFinder final : public Interceptor {
 public:
  void own(const Tensor& t) { seen_.insert(&node_of(t)); }

  void notice(Node& node) {
    if ((!node.tracked && node.role == Role::result) || !seen_.insert(&node).second) return;
    if (node.tracked) return captures.push_back(handle_to(node));
    const Scoped outside(modes.interceptor, outer_);
    state.push_back({handle_to(node), detach(handle_to(node))});
  }

  Tensor apply(const Op& op, Inputs inputs, Attributes attributes) override {
    for (const Input input : inputs) notice(*input.node);
    Tensor result = Interceptor::apply(op, inputs, attributes);
    own(result);
    return result;
  }

  Node& to_read(Node& node) override {
    if (!node.tracked) notice(node);
    return Interceptor::to_read(node);
  }
  Node& to_write(Node& leaf) override {
    notice(leaf);
    return Interceptor::to_write(leaf);
  }
  [[nodiscard]] bool is_repeatable() const override { return true; }

  TensorList captures;
  std::vector<Remembered> state;

 private:
  // An address that is used again belongs to a later node, which was made here too.
  std::unordered_set<const Node*> seen_;
};

// Swaps the captured tensors for others, and keeps a second run from writing a second time.
class Rerun final : public Interceptor {
 public:
  Rerun(std::span<const Node* const> captures, Tensors replacements,
        std::span<const Remembered> state) {
    for (const auto& [leaf, value] : state) swaps_[&node_of(leaf)] = extend::buffer(value);
    for (std::size_t i = 0; i < captures.size(); ++i) swaps_[captures[i]] = replacements[i];
  }

  Tensor apply(const Op& op, Inputs inputs, Attributes attributes) override {
    return apply_to_stand_ins(op, inputs, attributes);
  }
  Node& stand_in(Node& node) override { return Interceptor::stand_in(swap(node)); }
  Node& to_read(Node& node) override { return Interceptor::to_read(swap(node)); }

  Node& to_write(Node& leaf) override {
    if (swap(leaf).role == Role::result || &swap(leaf) == &leaf) {
      const Scoped plain(modes.interceptor, nullptr);
      const Tensor& original = written_.emplace_back(handle_to(leaf));
      swaps_[&leaf] = leaf.role == Role::variable ? variable(original) : extend::buffer(original);
    }
    return swap(leaf);
  }

 private:
  Node& swap(Node& node) {
    const auto found = swaps_.find(&node);
    return found != swaps_.end() ? node_of(found->second) : node;
  }

  std::unordered_map<const Node*, Tensor> swaps_;
  TensorList written_;  // held, so that no other node takes their addresses
};

bool is_float(const Tensor& t) { return is_floating(view_of(t).dtype); }

// The op's result: the function's floating-point results, end to end.
Tensor pack_floats(TensorList results) {
  std::erase_if(results, std::not_fn(is_float));
  return pack(results);
}

// The function, as one of its arguments followed by its captures.
struct Segment {
  Tensor operator()(Tensors inputs) const {
    const std::size_t given = inputs.size() - captures.size();
    Rerun rerun(captures, inputs.subspan(given), state);
    KeyStream replay{.given = keys};
    const Scoped own_keys(private_keys, &replay);
    const Scoped unlogged(key_log, nullptr);
    const Scoped rerunning(modes.interceptor, &rerun);
    const Scoped tracking(modes.tracking, true);
    // The alias swaps a capture that is returned as it is.
    return alias(
        pack_floats(f(TensorList(inputs.begin(), inputs.begin() + static_cast<Index>(given)))));
  }

  [[nodiscard]] TensorList backward(const Tensor& upstream, const Tensor& output,
                                    Tensors inputs) const {
    TensorList all(inputs.begin(), inputs.end());
    TensorList wanted;
    std::ranges::copy_if(all, std::back_inserter(wanted), is_wanted);
    const auto run = [&](const TensorList& fresh) {
      auto next = fresh.begin();
      for (Tensor& input : all) input = is_wanted(input) ? *next++ : input;
      return TensorList{(*this)(all)};
    };
    // Only `upstream` can differ between the rows of a vmap around this sweep.
    std::optional<Linearization> linear;
    {
      const Scoped plain(modes.interceptor, nullptr);
      const Scoped reads(modes.raw_reads, 0);
      linear.emplace(run, wanted);
      check_same(linear->outputs().front(), output);
    }
    const TensorList found = linear->pull_back({upstream});
    auto next = found.begin();
    TensorList gradients;
    for (const Tensor& input : inputs) gradients.push_back(is_wanted(input) ? *next++ : Tensor());
    return gradients;
  }

  static bool is_wanted(const Tensor& t) { return node_of(t).tracked; }

  static void check_same(const Tensor& again, const Tensor& before) {
    const NoGrad untracked;
    if (again.shape() == before.shape() &&
        all((again == before) | (isnan(again) & isnan(before))).item() != 0) {
      return;
    }
    fail(
        "a checkpointed function gave another result when the sweep ran it again. Something that "
        "it captures by reference has changed; capture that by value, or pass it as an argument");
  }

  ListFunction f;
  std::vector<const Node*> captures;  // the op's node keeps them alive
  KeyLog keys;
  std::vector<Remembered> state;
};

}  // namespace

TensorList checkpoint(ListFunction f, const TensorList& x, Location where) {
  const Call call("checkpoint", where);
  const auto run = [&](const TensorList& arguments) {
    const Callback callback;
    return f(arguments);
  };
  if (!modes.tracking || (modes.interceptor != nullptr && !modes.interceptor->is_repeatable())) {
    return run(x);
  }

  CaptureFinder finder;
  const TensorList arguments = map_tensors(x, [&](const Tensor& each) {
    Tensor fresh = alias(each);
    finder.own(fresh);
    return fresh;
  });
  KeyLog keys;
  TensorList results = [&] {
    const Scoped logging(key_log, &keys);
    const Scoped finding(modes.interceptor, &finder);
    return run(arguments);
  }();
  if (key_log != nullptr) key_log->insert(key_log->end(), keys.begin(), keys.end());
  for (const Tensor& result : results) finder.notice(node_of(result));
  if (std::ranges::none_of(results, Segment::is_wanted)) return results;

  auto segment = std::make_shared<Segment>(
      Segment{std::move(f), {}, std::move(keys), std::move(finder.state)});
  TensorList inputs = x;
  for (const Tensor& capture : finder.captures) {
    segment->captures.push_back(&node_of(capture));
    inputs.push_back(capture);
  }
  const auto op =
      make_custom_op({"checkpoint", [segment](Tensors all) { return (*segment)(all); },
                      [segment](const Tensor& upstream, const Tensor& output, Tensors all) {
                        return segment->backward(upstream, output, all);
                      }});

  TensorList floats = results;
  std::erase_if(floats, std::not_fn(is_float));
  const TensorList linked = unpack(stand_for(op, pack(floats), inputs), floats);
  auto next = linked.begin();
  for (Tensor& result : results) result = is_float(result) ? *next++ : result;
  return results;
}

}  // namespace gradus::detail
