// The backward pass. By the time a node is reached, all its users have added their parts to its
// gradient. Its op's backward rule turns that gradient into parts for its own inputs.
#include "engine/sweep.hpp"

#include "base/scoped.hpp"
#include "ops/identity.hpp"

namespace gradus::detail {
namespace {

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

Sweep::Sweep(Node& root, const SweepOptions& options)
    : options_(options), ancestry_(root, options.targets), sums_(ancestry_.size()) {
  if (!ancestry_.may_be_stale()) return;
  for (const Place place : ancestry_.order()) check_can_sweep(ancestry_.node(place));
}

void Sweep::run(Tensor upstream) {
  const bool is_eager = modes.is_eager() && options_.observer == nullptr;
  for (const Node* target : options_.targets) {
    if (const Place place = ancestry_.find(*target); place != nowhere) sums_[place].keep();
  }
  sums_[0].add(std::move(upstream), ancestry_.node(0).value);

  for (const Place place : ancestry_.order()) {
    Node& node = ancestry_.node(place);
    GradientSum& gradient = sums_[place];
    inputs_ = ancestry_.inputs(place);
    if (options_.keeps_all || (options_.keeps_named && node.is_named())) {
      kept_.push_back(place);
      gradient.keep();
    }
    if (gradient.has_arrived()) {
      is_eager&& node.of_scalars ? scalar_step(node, gradient.number())
                                 : tensor_step(node, gradient.take(node.value));
    }
    if (options_.releases) {
      node.swept = true;
      if (!node.of_scalars) node.release_values();
    }
  }
}

inline void Sweep::scalar_step(const Node& node, double upstream) {
  std::array<double, ScalarRule::most_inputs> gradients;
  node.op->scalar[node.value.dtype == f64 ? 1 : 0].gradients(node, upstream, gradients.data());
  for (std::size_t i = 0; i < node.input_count; ++i) {
    if (wants(i)) sums_[inputs_[i]].add(gradients[i]);
  }
}

void Sweep::tensor_step(Node& node, const Tensor& upstream) {
  // Its variables may all have been frozen since.
  if (std::ranges::count(inputs_, inputs_ + node.input_count, nowhere) == node.input_count) return;
  // What the rule computes belongs to the line and the module of the node.
  const Scoped line(call_site.where, node.where);
  const Scoped scope(modes.scope, node.scope);
  const Step step{node, upstream};
  if (options_.observer != nullptr) options_.observer->on_step(node, upstream);
  if (node.op->family == Family::fused && modes.tracking) return composed_step(step);
  node.op->backward(step, *this);
}

// A fused op's own backward rule cannot be differentiated, so sweep through its composition.
void Sweep::composed_step(const Step& step) {
  pool::Vector<Tensor> inputs;
  pool::Vector<Node*> targets;
  for (std::size_t i = 0; i < step.node.input_count; ++i) {
    inputs.push_back(alias(step.input(i)));
    if (wants(i)) targets.push_back(&node_of(inputs.back()));
  }
  const Tensor result = step.node.op->compose(inputs, step.attributes());
  Sweep inner(node_of(result), {.targets = targets});
  inner.run(step.upstream);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Place place = wants(i) ? inner.ancestry_.find(node_of(inputs[i])) : nowhere;
    if (place != nowhere && inner.sums_[place].has_arrived()) add(i, inner.take(place));
  }
}

bool Sweep::wants(std::size_t input) const { return inputs_[input] != nowhere; }

void Sweep::add(std::size_t input, Tensor gradient) {
  const Place place = inputs_[input];
  const View& target = ancestry_.node(place).value;
  if (options_.observer == nullptr) return sums_[place].add(std::move(gradient), target);
  const Tensor term = fitted_to(std::move(gradient), target);
  sums_[place].add(term, target);
  options_.observer->on_term(input, term, peek(place));
}

void Sweep::add(std::size_t input, const Op& op, Inputs inputs, Attributes attributes) {
  if (options_.observer != nullptr) return add(input, apply(op, inputs, attributes));
  const Place place = inputs_[input];
  sums_[place].add(op, inputs, attributes, ancestry_.node(place).value);
}

}  // namespace gradus::detail
