// The two ways to start a sweep: backward() adds to the variables, and grad() returns its results.
#include "engine/derivatives.hpp"

#include <gradus/grad.hpp>

#include "base/scoped.hpp"
#include "engine/sweep.hpp"
#include "graph/make_node.hpp"
#include "ops/broadcast.hpp"
#include "ops/identity.hpp"
#include "ops/transfer.hpp"

namespace gradus {

using namespace detail;

void detail::require_tracked(const Tensor& y) {
  if (stand_in(node_of(y)).tracked) return;
  if (node_of(y).role == Role::variable)
    fail("{} is frozen, and gets no gradient until requires_grad(true)", describe(node_of(y)));
  fail("{} is not tracked: it depends on no variable, or was computed under NoGrad",
       describe(node_of(y)));
}

Tensor detail::unit_upstream(const Tensor& y, const char* way_out) {
  require_tracked(y);
  const View& value = view_of(y);
  if (value.count != 1) {
    fail("needs a result of one element, but the shape is {}; {}", value.shape(), way_out);
  }
  return node_of(y).is_scalar() ? make_scalar(1, value.dtype) : filled_like(value, 1);
}

namespace {

// A gradient must not change with the user's own memory.
Tensor own_copy(Tensor gradient) {
  const Node& node = node_of(gradient);
  return node.storage.is_borrowed() ? copy_as(gradient, node.value.dtype, node.value.dims())
                                    : std::move(gradient);
}

// Makes each large allocation that the sum needs, so that add_to_variable can add in place.
Tensor ready_to_add(Node& variable, Tensor term) {
  term = own_copy(std::move(term));
  StoredGradient& stored = variable.annex->gradient;
  const Node& node = node_of(term);
  if (node.is_scalar() || !stored.exists() || !modes.is_eager()) return term;
  const std::lock_guard guard(stored.lock);
  stored.get();  // which multiplies out two factors
  return node.is_exclusive() ? std::move(term) : copy_as(term, node.value.dtype, node.value.dims());
}

void add_to_variable(Node& variable, Tensor term) {
  StoredGradient& stored = variable.annex->gradient;
  const std::lock_guard guard(stored.lock);
  if (stored.exists()) {
    // The new term goes first, so that a failure leaves the stored gradient as it was.
    GradientSum sum(std::move(term));
    sum.add(stored.get(), variable.value);
    term = sum.take(variable.value);
  }
  stored.set(std::move(term));
}

void keep_in_intermediate(Node& node, Tensor gradient) {
  static std::mutex annex_lock;
  const std::lock_guard guard(annex_lock);
  Annex& annex = node.make_annex();
  const std::lock_guard gradient_guard(annex.gradient.lock);
  annex.gradient.set(gradient.defined() ? own_copy(std::move(gradient))
                                        : filled_like(node.value, 0));
}

// No gradient changes until the whole sweep has succeeded.
void sweep_into_variables(const Tensor& y, Tensor upstream, BackwardOptions options) {
  const NoGrad untracked;
  Sweep sweep(stand_in(node_of(y)),
              {.releases = !options.retain, .keeps_named = true, .keeps_all = options.keep_grads});
  pool::Vector<Node*> variables;
  for (const Place place : sweep.ancestry().ends()) {
    variables.push_back(&to_write(sweep.ancestry().node(place)));
  }
  sweep.run(std::move(upstream));
  pool::Vector<Tensor> terms(variables.size());
  for (std::size_t i = 0; i < variables.size(); ++i) {
    Tensor gradient = sweep.take(sweep.ancestry().ends()[i]);
    if (gradient.defined()) terms[i] = ready_to_add(*variables[i], std::move(gradient));
  }
  for (std::size_t i = 0; i < variables.size(); ++i) {
    if (terms[i].defined()) add_to_variable(*variables[i], std::move(terms[i]));
  }
  for (const Place place : sweep.kept()) {
    keep_in_intermediate(sweep.ancestry().node(place), sweep.take(place));
  }
}

}  // namespace

void Tensor::backward(BackwardOptions options, Location where) const {
  const Call call("backward", where);
  sweep_into_variables(
      *this, unit_upstream(*this, "reduce it with sum, or pass an upstream gradient"), options);
}

void Tensor::backward(const Tensor& upstream, BackwardOptions options, Location where) const {
  const Call call("backward", where);
  require_tracked(*this);
  if (!same_shape(view_of(upstream), view_of(*this))) {
    fail("the result has the shape {}, but the upstream gradient has {}", shape(),
         upstream.shape());
  }
  sweep_into_variables(*this, detach(upstream), options);
}

std::vector<Tensor> grad(const Tensor& y, const std::vector<Tensor>& xs, GradOptions options,
                         Location where) {
  const Call call("grad", where);
  Tensor upstream = unit_upstream(y, "reduce it with sum");
  if (xs.empty()) return {};
  pool::Vector<Node*> targets;
  for (const Tensor& x : xs) {
    require_tracked(x);
    targets.push_back(&stand_in(node_of(x)));
  }
  Sweep sweep(stand_in(node_of(y)), {.targets = targets});
  for (const Node* target : targets) {
    if (target->role == Role::variable || sweep.ancestry().find(*target) != nowhere) continue;
    fail(
        "the result was not computed from {}; keep that tensor in a handle and compute from it, or "
        "take the gradient by the variable",
        describe(*target));
  }
  const Scoped tracking(modes.tracking, modes.tracking && options.create_graph);
  sweep.run(std::move(upstream));

  std::vector<Tensor> gradients;
  gradients.reserve(xs.size());
  for (std::size_t i = 0; i < xs.size(); ++i) {
    const View& value = targets[i]->value;
    const Tensor gradient = sweep.gradient_of(*targets[i]);
    // Tied to x even if it is constant, so that it can always be differentiated again.
    gradients.push_back(depending_on(gradient.defined() ? gradient : filled_like(value, 0), xs[i]));
  }
  return gradients;
}

Tensor grad(const Tensor& y, const Tensor& x, GradOptions options, Location where) {
  return grad(y, std::vector{x}, options, where).front();
}

}  // namespace gradus
