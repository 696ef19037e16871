// The backward pass. By the time a node is reached, all its users have added their parts to its
// gradient. Its op's backward rule turns that gradient into parts for its own inputs.
#include "engine/sweep.hpp"

#include "base/scoped.hpp"

namespace gradus::detail {
Sweep::Sweep(Node& root, const SweepOptions& options)
    : options_(options), ancestry_(root, options.targets) {
  ancestry_.check_fresh();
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
