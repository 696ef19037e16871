// The backward sweep's mirror image: the same nodes, in the opposite order.
#include "engine/tangents.hpp"

#include <gradus/create.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/reduce.hpp>

#include "base/scoped.hpp"
#include "engine/composition.hpp"
#include "engine/sweep.hpp"
#include "ops/broadcast.hpp"
#include "ops/transfer.hpp"

namespace gradus::detail {
namespace {

Tensor through_composition(const Applied& applied, Tangents tangents) {
  const Composition composition(applied);
  pool::Vector<Node*> sources;
  for (const Tensor& input : composition.inputs) sources.push_back(&node_of(input));
  return push_forward(Ancestry(node_of(composition.result), sources), sources, tangents);
}

// Adds up gradient · tangent over the inputs.
class Pairing final : public Sink {
 public:
  Pairing(const Applied& applied, Tangents tangents) : applied_(applied), tangents_(tangents) {}

  [[nodiscard]] bool wants(std::size_t input) const override { return tangents_[input].defined(); }

  void add(std::size_t input, Tensor gradient) override {
    const Tensor term = sum(extend::chain_product(
        fitted_to(std::move(gradient), applied_.input_node(input).value), tangents_[input]));
    total = total.defined() ? total + term : term;
  }
  void add(std::size_t input, const Op& op, Inputs inputs, Attributes attributes) override {
    add(input, apply(op, inputs, attributes));
  }

  Tensor total;

 private:
  const Applied& applied_;
  Tangents tangents_;
};

// A backward rule is u -> u J, which is linear. So the gradient of (u J) · v by u, at any u, is J
// v.
Tensor through_backward_rule(const Applied& applied, Tangents tangents) {
  const View& value = applied.node.value;
  const Tensor upstream = variable(filled_like(value, 0));
  Pairing pairing(applied, tangents);
  {
    const Scoped tracking(modes.tracking, true);
    applied.node.op->backward({applied, upstream}, pairing);
  }
  if (!pairing.total.defined() || !node_of(pairing.total).tracked) return {};
  const std::array targets{&node_of(upstream)};
  Sweep sweep(node_of(pairing.total), {.targets = targets});
  sweep.run(ones({}, pairing.total.dtype()));
  return sweep.gradient_of(*targets[0]);
}

Tensor tangent_of(Node& node, Tangents tangents) {
  const Scoped line(call_site.where, node.where);
  const Scoped scope(modes.scope, node.scope);
  const Family family = node.op->family;
  const Tensor tangent = family == Family::fused     ? through_composition({node}, tangents)
                         : family == Family::general ? through_backward_rule({node}, tangents)
                                                     : node.op->tangent({node}, tangents);
  if (!tangent.defined()) return {};
  return expand_to(moved_to(cast(tangent, node.value.dtype), node.value.device), node.value.dims());
}

}  // namespace

Tensor push_forward(const Ancestry& paths, std::span<Node* const> sources, Tangents tangents) {
  pool::Vector<Tensor> known(paths.size());
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (const Place place = paths.find(*sources[i]); place != nowhere) known[place] = tangents[i];
  }
  const auto inputs_of = [&](Place place) {
    return std::span(paths.inputs(place), paths.node(place).input_count);
  };
  pool::Vector<std::uint32_t> uses_left(paths.size());
  for (const Place place : paths.order()) {
    for (const Place input : inputs_of(place)) {
      if (input != nowhere) ++uses_left[input];
    }
  }

  pool::Vector<Tensor> incoming;
  for (auto place = paths.order().rbegin(); place != paths.order().rend(); ++place) {
    incoming.clear();
    for (const Place input : inputs_of(*place)) {
      incoming.push_back(input != nowhere ? known[input] : Tensor());
      if (input != nowhere && --uses_left[input] == 0) known[input] = {};
    }
    if (std::ranges::any_of(incoming, &Tensor::defined)) {
      known[*place] = tangent_of(paths.node(*place), incoming);
    }
  }
  return known[0];
}

}  // namespace gradus::detail
