// Runs a function on fresh inputs, and multiplies by its Jacobian.
#include "transforms/linearization.hpp"

#include <gradus/create.hpp>
#include <gradus/rearrange.hpp>

#include "base/scoped.hpp"
#include "engine/tangents.hpp"
#include "graph/make_node.hpp"
#include "ops/broadcast.hpp"
#include "ops/identity.hpp"

namespace gradus::detail {
namespace {

Tensor or_zeros(const Tensor& t, const Tensor& like) { return t.defined() ? t : zeros_like(like); }

// `v` in the dtypes of `like`. Fails unless it has their shapes.
TensorList matched(const TensorList& v, const TensorList& like, const char* what) {
  if (v.size() != like.size()) fail("v has {} tensors, but {} has {}", v.size(), what, like.size());
  TensorList result;
  for (std::size_t i = 0; i < v.size(); ++i) {
    if (v[i].defined() && !same_shape(view_of(v[i]), view_of(like[i]))) {
      fail("v has the shape {}, but {} has {}", v[i].shape(), what, like[i].shape());
    }
    result.push_back(v[i].defined() ? v[i].to(floating(like[i].dtype())) : Tensor());
  }
  return result;
}

}  // namespace

Tensor pack(const TensorList& tensors) {
  if (tensors.size() == 1) return tensors.front();
  TensorList rows;
  for (const Tensor& t : tensors) rows.push_back(flatten(t));
  return cat(rows);
}

TensorList unpack(const Tensor& packed, const TensorList& like) {
  if (like.size() == 1) return {packed};
  TensorList parts;
  Index start = 0;
  for (const Tensor& pattern : like) {
    const Tensor part = slice(packed, 0, start, start + pattern.numel());
    parts.push_back(cast(reshape(part, pattern.shape()), floating(pattern.dtype())));
    start += pattern.numel();
  }
  return parts;
}

Linearization::Linearization(const ListFunction& f, const TensorList& x, std::size_t extras) {
  const Scoped tracking(modes.tracking, true);
  for (const Tensor& each : x) {
    require_floating(view_of(each).dtype, "an argument to differentiate by");
    const bool is_linked = is_tracking_ && node_of(each).tracked;
    has_outside_source_ = has_outside_source_ || is_linked;
    inputs_.push_back(is_linked ? alias(each) : variable(each));
    targets_.push_back(&node_of(inputs_.back()));
    targets_.back()->role = Role::result;  // to f it is a value like any other
    stamp_birth(*targets_.back());
  }
  {
    const Callback callback;
    const Scoped inside(modes.in_transform, true);
    outputs_ = f(inputs_);
  }
  if (outputs_.empty() || inputs_.empty())
    fail("the function must take and return at least one tensor");
  // An alias, in case f returned a variable as it was.
  for (Tensor& output : outputs_)
    output = node_of(output).role != Role::result ? alias(output) : output;
  for (; extras > 0; --extras) {
    extras_.push_back(outputs_.back());
    outputs_.pop_back();
    Node& extra = node_of(extras_.back());
    has_outside_source_ =
        has_outside_source_ || (extra.tracked && Ancestry(extra, targets_).has_other_sources());
  }
  root_ = pack(outputs_);
  if (!node_of(root_).tracked) return;
  sweep_.emplace(node_of(root_), SweepOptions{.targets = targets_});
  has_outside_source_ = has_outside_source_ || sweep_->ancestry().has_other_sources();
}

bool Linearization::is_watched(const TensorList& v) const {
  const auto is_tracked = [](const Tensor& t) { return t.defined() && node_of(t).tracked; };
  return is_tracking_ && (has_outside_source_ || std::ranges::any_of(v, is_tracked));
}

TensorList Linearization::values() const {
  TensorList values = outputs_;
  values.insert(values.end(), extras_.rbegin(), extras_.rend());
  if (is_watched({})) return values;
  return map_tensors(values, [](const Tensor& value) { return detach(value); });
}

bool Linearization::can_push_forward() const {
  const auto needs_sweep = [&](Place place) {
    const Node& node = sweep_->ancestry().node(place);
    return node.has_hooks() || (node.op != nullptr && node.op->wraps_value);
  };
  return !sweep_ || (std::ranges::none_of(sweep_->ancestry().order(), needs_sweep) &&
                     std::ranges::none_of(sweep_->ancestry().ends(), needs_sweep));
}

TensorList Linearization::pull_back(const TensorList& v) {
  const Scoped tracking(modes.tracking, is_watched(v));
  TensorList upstream = matched(v, outputs_, "the function's result");
  for (std::size_t i = 0; i < v.size(); ++i) upstream[i] = or_zeros(upstream[i], outputs_[i]);
  if (sweep_) sweep_->run(pack(upstream));
  TensorList gradients;
  for (const Tensor& input : inputs_) {
    gradients.push_back(or_zeros(sweep_ ? sweep_->gradient_of(node_of(input)) : Tensor(), input));
  }
  return gradients;
}

TensorList Linearization::push_forward(const TensorList& v) {
  const Scoped tracking(modes.tracking, is_watched(v));
  const TensorList tangents = matched(v, inputs_, "x");
  const Tensor tangent =
      sweep_ ? detail::push_forward(sweep_->ancestry(), targets_, tangents) : Tensor();
  return unpack(or_zeros(tangent, root_), outputs_);
}

}  // namespace gradus::detail
