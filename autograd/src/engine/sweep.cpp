// The backward pass. By the time a node is reached, all its users have added their parts to its
// gradient. Its op's backward rule turns that gradient into parts for its own inputs.
#include "engine/sweep.hpp"

#include "base/scoped.hpp"
#include "engine/hooks.hpp"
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

void check_fresh(const Ancestry& ancestry) {
  if (!ancestry.may_be_stale()) return;
  for (const Place place : ancestry.order()) check_can_sweep(ancestry.node(place));
}

Sweep::Sweep(Node& root, const SweepOptions& options)
    : options_(options), ancestry_(root, options.targets) {
  check_fresh(ancestry_);
}

void Sweep::run(Tensor upstream) {
  const bool is_eager = modes.is_eager() && options_.observer == nullptr;
  sums_ = pool::Vector<GradientSum>(ancestry_.size());
  for (const Node* target : options_.targets) {
    if (const Place place = ancestry_.find(*target); place != nowhere) sums_[place].keep();
  }
  sums_[0].add(std::move(upstream), ancestry_.node(0).value);

  for (const Place place : ancestry_.order()) {
    Node& node = ancestry_.node(place);
    GradientSum& gradient = sums_[place];
    inputs_ = ancestry_.inputs(place);
    if (node.annex != nullptr || options_.keeps_all) watch(place);
    if (is_eager && node.of_scalars) {
      if (gradient.has_arrived()) scalar_step(node, gradient.number());
    } else {
      if (gradient.has_arrived()) tensor_step(node, gradient.take(node.value));
      if (options_.releases) node.release_values();
    }
    if (options_.releases) node.swept = true;
  }
  for (const Place place : ancestry_.ends()) run_hooks(place);
}

inline void Sweep::scalar_step(const Node& node, double upstream) {
  std::array<double, ScalarRule::most_inputs> gradients;
  node.op->scalar[node.value.dtype == f64 ? 1 : 0].gradients(node, upstream, gradients.data());
  GradientSum* sums = sums_.data();
  const double* gradient = gradients.data();
  for (const Place input : std::span(inputs_, node.input_count)) {
    if (input != nowhere) sums[input].add(*gradient);
    ++gradient;
  }
}

void Sweep::tensor_step(Node& node, const Tensor& upstream) {
  // Its variables may all have been frozen since.
  if (std::ranges::count(inputs_, inputs_ + node.input_count, nowhere) == node.input_count) return;
  // What the rule computes belongs to the line and the module of the node.
  const Scoped line(call_site.where, node.where);
  const Scoped scope(modes.scope, node.scope);
  const Step step{{node}, upstream};
  if (options_.observer != nullptr) options_.observer->on_step(node, upstream);
  if (node.op->family == Family::fused && modes.tracking) return composed_step(step);
  node.op->backward(step, *this);
}

Composition::Composition(const Applied& applied) {
  const Scoped tracking(modes.tracking, true);
  for (std::size_t i = 0; i < applied.node.input_count; ++i)
    inputs.push_back(alias(applied.input(i)));
  result = applied.node.op->compose(inputs, applied.attributes());
}

// A fused op's own backward rule cannot be differentiated, so sweep through its composition.
void Sweep::composed_step(const Step& step) {
  const Composition composition(step);
  pool::Vector<Node*> targets;
  for (std::size_t i = 0; i < composition.inputs.size(); ++i) {
    if (wants(i)) targets.push_back(&node_of(composition.inputs[i]));
  }
  Sweep inner(node_of(composition.result), {.targets = targets});
  inner.run(step.upstream);
  for (std::size_t i = 0; i < composition.inputs.size(); ++i) {
    Tensor gradient = inner.gradient_of(node_of(composition.inputs[i]));
    if (wants(i) && gradient.defined()) add(i, std::move(gradient));
  }
}

// Keeps the gradient of an intermediate if that was asked for, and shows it to the hooks.
void Sweep::watch(Place place) {
  const Node& node = ancestry_.node(place);
  if (options_.keeps_all || (options_.keeps_named && node.is_named())) {
    kept_.push_back(place);
    sums_[place].keep();
  }
  run_hooks(place);
}

void Sweep::run_hooks(Place place) {
  const Node& node = ancestry_.node(place);
  if (!node.has_hooks() || !sums_[place].has_arrived()) return;
  sums_[place].replace(through_hooks(node, sums_[place].peek(node.value)));
}

bool Sweep::wants(std::size_t input) const { return inputs_[input] != nowhere; }

void Sweep::add(std::size_t input, Tensor gradient) {
  const Place place = inputs_[input];
  const View& target = ancestry_.node(place).value;
  if (options_.observer == nullptr) return sums_[place].add(std::move(gradient), target);
  const Tensor term = fitted_to(std::move(gradient), target);
  sums_[place].add(term, target);
  options_.observer->on_term(input, term, sums_[place].peek(target));
}

void Sweep::add(std::size_t input, const Op& op, Inputs inputs, Attributes attributes) {
  if (options_.observer != nullptr) return add(input, apply(op, inputs, attributes));
  const Place place = inputs_[input];
  sums_[place].add(op, inputs, attributes, ancestry_.node(place).value);
}

}  // namespace gradus::detail
