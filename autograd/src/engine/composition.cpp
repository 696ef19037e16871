// Builds a fused op's composition, and sweeps through it.
#include "engine/composition.hpp"

#include "base/scoped.hpp"
#include "engine/sweep.hpp"
#include "ops/identity.hpp"

namespace gradus::detail {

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

}  // namespace gradus::detail
