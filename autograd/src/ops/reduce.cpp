// The public reductions. Those that are composed of other ops need no rule of their own.
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>

#include "ops/reduction_family.hpp"
#include "ops/softmax.hpp"

namespace gradus {

using namespace detail;

namespace {

Tensor mean_over(const Tensor& t, Reduction reduction) {
  return sum_over(as_floats(t), reduction) / reduction.length(view_of(t).dims());
}

Tensor var_over(const Tensor& t, Reduction reduction) {
  const Tensor x = as_floats(t);
  // Measured from the first element, equal values have a variance of exactly 0.
  Tensor first = detach(x);
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (has_axis(reduction.axes, axis)) first = slice(first, axis, 0, 1);
  }
  const Tensor offsets = x - first;
  const Tensor deviations = offsets - mean_over(offsets, reduction.keeping_axes());
  return sum_over(square(deviations), reduction) /
         std::max<Index>(reduction.length(view_of(x).dims()) - 1, 0);
}

Tensor stddev_over(const Tensor& t, Reduction reduction) { return sqrt(var_over(t, reduction)); }

Tensor norm_over(const Tensor& t, Reduction reduction) {
  return sqrt(sum_over(square(as_floats(t)), reduction));
}

Tensor any_over(const Tensor& t, Reduction reduction) {
  const Tensor truths = cast(t, boolean);
  return t.numel() > 0 ? max_over(truths, reduction) : sum_over(truths, reduction) > 0;
}

Tensor all_over(const Tensor& t, Reduction reduction) {
  const Tensor truths = cast(t, boolean);
  return t.numel() > 0 ? min_over(truths, reduction) : sum_over(truths, reduction) == 0;
}

using Reducer = Tensor (*)(const Tensor&, Reduction);

Tensor over_all(const char* name, Reducer reducer, const Tensor& t, Location where) {
  const Call call(name, where);
  return reducer(t, {axis_bit(view_of(t).rank) - 1, 0});
}

Tensor along(const char* name, Reducer reducer, const Tensor& t, const Integers& list, bool keepdim,
             Location where) {
  const Call call(name, where);
  const Axes axes = checked_axes(list.values(), view_of(t).dims());
  return reducer(t, {axes, keepdim ? axes : 0});
}

}  // namespace

Tensor sum(const Tensor& t, Location where) { return over_all("sum", sum_over, t, where); }
Tensor sum(const Tensor& t, const Integers& axes, bool keepdim, Location where) {
  return along("sum", sum_over, t, axes, keepdim, where);
}

Tensor mean(const Tensor& t, Location where) { return over_all("mean", mean_over, t, where); }
Tensor mean(const Tensor& t, const Integers& axes, bool keepdim, Location where) {
  return along("mean", mean_over, t, axes, keepdim, where);
}

Tensor prod(const Tensor& t, Location where) { return over_all("prod", prod_over, t, where); }
Tensor prod(const Tensor& t, const Integers& axes, bool keepdim, Location where) {
  return along("prod", prod_over, t, axes, keepdim, where);
}

Tensor max(const Tensor& t, Location where) { return over_all("max", max_over, t, where); }
Tensor max(const Tensor& t, const Integers& axes, bool keepdim, Location where) {
  return along("max", max_over, t, axes, keepdim, where);
}

Tensor min(const Tensor& t, Location where) { return over_all("min", min_over, t, where); }
Tensor min(const Tensor& t, const Integers& axes, bool keepdim, Location where) {
  return along("min", min_over, t, axes, keepdim, where);
}

Tensor argmax(const Tensor& t, Location where) { return over_all("argmax", argmax_over, t, where); }
Tensor argmax(const Tensor& t, Integer axis, bool keepdim, Location where) {
  return along("argmax", argmax_over, t, axis, keepdim, where);
}

Tensor logsumexp(const Tensor& t, Location where) {
  return over_all("logsumexp", logsumexp_over, t, where);
}
Tensor logsumexp(const Tensor& t, const Integers& axes, bool keepdim, Location where) {
  return along("logsumexp", logsumexp_over, t, axes, keepdim, where);
}

Tensor var(const Tensor& t, Location where) { return over_all("var", var_over, t, where); }
Tensor var(const Tensor& t, const Integers& axes, bool keepdim, Location where) {
  return along("var", var_over, t, axes, keepdim, where);
}

Tensor stddev(const Tensor& t, Location where) { return over_all("stddev", stddev_over, t, where); }
Tensor stddev(const Tensor& t, const Integers& axes, bool keepdim, Location where) {
  return along("stddev", stddev_over, t, axes, keepdim, where);
}

Tensor norm(const Tensor& t, Location where) { return over_all("norm", norm_over, t, where); }
Tensor norm(const Tensor& t, const Integers& axes, bool keepdim, Location where) {
  return along("norm", norm_over, t, axes, keepdim, where);
}

Tensor argmin(const Tensor& t, Location where) { return over_all("argmin", argmin_over, t, where); }
Tensor argmin(const Tensor& t, Integer axis, bool keepdim, Location where) {
  return along("argmin", argmin_over, t, axis, keepdim, where);
}

Tensor any(const Tensor& t, Location where) { return over_all("any", any_over, t, where); }
Tensor any(const Tensor& t, const Integers& axes, bool keepdim, Location where) {
  return along("any", any_over, t, axes, keepdim, where);
}

Tensor all(const Tensor& t, Location where) { return over_all("all", all_over, t, where); }
Tensor all(const Tensor& t, const Integers& axes, bool keepdim, Location where) {
  return along("all", all_over, t, axes, keepdim, where);
}

Tensor softmax(const Tensor& t, Integer axis, Location where) {
  return along("softmax", softmax_over, t, axis, true, where);
}

Tensor log_softmax(const Tensor& t, Integer axis, Location where) {
  return along("log_softmax", log_softmax_over, t, axis, true, where);
}

}  // namespace gradus
