// The backward sweep: one pass from a result to everything behind it, by the chain rule.
#pragma once

#include "engine/ancestry.hpp"
#include "ops/gradient_sum.hpp"

namespace gradus::detail {

// Watches a sweep.
class Observer {
 public:
  // The node's gradient is complete, and its backward rule is about to run.
  virtual void on_step(const Node& node, const Tensor& gradient) = 0;

  // That rule has added `term` to the gradient of one input, which now stands at `total`.
  virtual void on_term(std::size_t input, const Tensor& term, const Tensor& total) = 0;

 protected:
  ~Observer() = default;
};

struct SweepOptions {
  std::span<Node* const> targets = {};  // whose gradients are wanted; if empty, every variable's
  bool releases = false;                // let go of the graph's values on the way
  bool keeps_named = false;             // keep the gradients of named intermediates
  bool keeps_all = false;               // keep the gradients of all intermediates
  Observer* observer = nullptr;
};

// All of a sweep's state is in here, and it changes no gradient in the graph.
class Sweep final : private Sink {
 public:
  Sweep(Node& root, const SweepOptions& options);

  // Sends `upstream`, the gradient of the root, back through the graph. It can run again, unless it
  // releases.
  void run(Tensor upstream);

  [[nodiscard]] const Ancestry& ancestry() const { return ancestry_; }

  // The gradient of a variable or a kept intermediate; undefined if none arrived.
  Tensor take(Place place) { return sums_[place].take(ancestry_.node(place).value); }

  // The same for a target, which the root need not depend on.
  Tensor gradient_of(const Node& target) {
    const Place place = ancestry_.find(target);
    return place != nowhere ? take(place) : Tensor();
  }

  // The intermediates whose gradients were kept.
  [[nodiscard]] std::span<const Place> kept() const { return kept_; }

 private:
  void scalar_step(const Node& node, double upstream);
  void tensor_step(Node& node, const Tensor& upstream);
  void composed_step(const Step& step);
  void watch(Place place);
  void run_hooks(Place place);

  [[nodiscard]] bool wants(std::size_t input) const override;
  void add(std::size_t input, Tensor gradient) override;
  void add(std::size_t input, const Op& op, Inputs inputs, Attributes attributes) override;

  SweepOptions options_;
  Ancestry ancestry_;
  pool::Vector<GradientSum> sums_;  // the gradient of each node, so far
  pool::Vector<Place> kept_;
  const Place* inputs_ = nullptr;  // of the node that is being passed
};

}  // namespace gradus::detail
