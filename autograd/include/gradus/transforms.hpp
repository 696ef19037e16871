// Functions in, functions out. Transforms nest in any order and work under NoGrad.
//
// Wherever these say x or y, that is a Tensor, or a vector, array, pair or tuple of them. A result
// is tracked only if it depends on a tracked tensor from outside.
#pragma once

#include <gradus/tensor.hpp>
#include <gradus/tree.hpp>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace gradus {

/// Options of `vmap`.
struct VmapOptions {
  /// For each argument, the axis to map over, or `std::nullopt` to pass it whole. Empty means 0.
  std::vector<std::optional<int>> in_dims = {};
  int out_dims = 0;  ///< Where the mapped axis goes in each result.
};

namespace detail {

struct Derived {
  TensorList values;
  TensorList derivatives;
};

Derived value_and_grad(const char* name, const ListFunction& f, const TensorList& x,
                       Location where);
Derived jvp(const ListFunction& f, const TensorList& x, const TensorList& v, Location where);
Derived vjp(const ListFunction& f, const TensorList& x, const TensorList& v, Location where);
Derived hvp(const ListFunction& f, const TensorList& x, const TensorList& v, Location where);
TensorList jacobian(const ListFunction& f, const TensorList& x, Location where);
TensorList checkpoint(ListFunction f, const TensorList& x, Location where);

// `counts` says how many of the tensors each argument holds.
TensorList vmap(const ListFunction& f, const TensorList& x, const std::vector<std::size_t>& counts,
                const VmapOptions& options, Location where);

template <class F>
concept Function = !std::is_convertible_v<F, Operand>;

template <class F>
auto value_and_grad_as(const char* name, F f, Location where) {
  return [=](const auto& first, const auto&... rest) {
    const auto x = as_nest(first);
    Tensor y;
    Derived result = value_and_grad(name, on_lists(f, x, y, rest...), tensors_in(x), where);
    return std::pair(result.values.front(), refill(x, result.derivatives));
  };
}

}  // namespace detail

/// A function that returns `f(x, rest...)`, which has one element, and its gradient by `x`.
template <detail::Function F>
auto value_and_grad(F f, Location where = Location::current()) {
  return detail::value_and_grad_as("value_and_grad", std::move(f), where);
}

/// A function that returns the gradient of `f(x, rest...)` by `x`.
template <detail::Function F>
auto grad(F f, Location where = Location::current()) {
  return [both = detail::value_and_grad_as("grad", std::move(f), where)](const auto&... arguments) {
    return both(arguments...).second;
  };
}

/// `f(x)`, and its Jacobian times `v`, which is like `x`: the derivative along `v`, in forward
/// mode.
template <detail::Function F, class X>
auto jvp(F f, const X& x, const X& v, Location where = Location::current()) {
  using namespace detail;
  const auto point = as_nest(x);
  ResultOf<F, decltype(point)> y;
  const Derived result =
      detail::jvp(on_lists(f, point, y), tensors_in(point), tensors_in(as_nest(v)), where);
  return std::pair(refill(y, result.values), refill(y, result.derivatives));
}

/// `f(x)`, and `v`, which is like `f(x)`, times its Jacobian: one backward sweep.
template <detail::Function F, class X, class V>
auto vjp(F f, const X& x, const V& v, Location where = Location::current()) {
  using namespace detail;
  const auto point = as_nest(x);
  ResultOf<F, decltype(point)> y;
  const Derived result =
      detail::vjp(on_lists(f, point, y), tensors_in(point), tensors_in(as_nest(v)), where);
  return std::pair(refill(y, result.values), refill(point, result.derivatives));
}

/// The one-element `f(x)`, and its Hessian times `v`, which is like `x`.
template <detail::Function F, class X>
auto hvp(F f, const X& x, const X& v, Location where = Location::current()) {
  using namespace detail;
  const auto point = as_nest(x);
  Tensor y;
  const Derived result =
      detail::hvp(on_lists(f, point, y), tensors_in(point), tensors_in(as_nest(v)), where);
  return std::pair(result.values.front(), refill(point, result.derivatives));
}

/// A function that returns the derivative of each element of `y = f(x, rest...)` by each element of
/// `x`, in the shape of `y` followed by that of `x`. For several tensors it is indexed [y][x].
template <detail::Function F>
auto jacobian(F f, Location where = Location::current()) {
  return [=](const auto& first, const auto&... rest) {
    using namespace detail;
    const auto x = as_nest(first);
    ResultOf<const F, decltype(x), decltype(rest)...> y;
    const TensorList blocks = detail::jacobian(on_lists(f, x, y, rest...), tensors_in(x), where);
    std::size_t next = 0;
    return map_tensors(y, [&](const Tensor& /*output*/) { return refill(x, blocks, next); });
  };
}

/// A function that returns the second derivatives of the one-element `f(x, rest...)` by `x`.
template <detail::Function F>
auto hessian(F f, Location where = Location::current()) {
  return jacobian(grad(std::move(f), where), where);
}

/// A function that applies `f` to each row of its tensor arguments and stacks the results. `f` runs
/// once, and each op in it works on all rows together. Random draws differ from row to row. Reading
/// a row's value, and writing to a variable, are errors.
template <detail::Function F>
auto vmap(F f, VmapOptions options = {}, Location where = Location::current()) {
  return [=](const auto&... arguments) {
    using namespace detail;
    const auto spread = [&](const auto& all) { return std::apply(f, all); };
    const std::tuple<std::decay_t<decltype(arguments)>...> x{arguments...};
    ResultOf<decltype(spread), decltype(x)> y;
    const TensorList rows = detail::vmap(on_lists(spread, x, y), tensors_in(x),
                                         {tensors_in(arguments).size()...}, options, where);
    return refill(y, rows);
  };
}

/// A function with the value of `f` that keeps none of `f`'s intermediates: the backward sweep runs
/// `f` again, with the same random draws. Gradients also reach the tensors that `f` captures. What
/// `f` captures by reference must live, unchanged, until that sweep.
template <detail::Function F>
auto checkpoint(F f, Location where = Location::current()) {
  return [shared = std::make_shared<const F>(std::move(f)), where](const auto&... arguments) {
    using namespace detail;
    const std::tuple<std::decay_t<decltype(arguments)>...> x{arguments...};
    // The function outlives this call, so it keeps only the forms of its argument and its result.
    const auto blank = [](const Tensor& /*t*/) { return Tensor(); };
    using Y = decltype(std::apply(*shared, x));
    const auto y = std::make_shared<std::optional<Y>>();
    const auto run = [shared, y, blank, form = map_tensors(x, blank)](const TensorList& inputs) {
      const Y result = std::apply(*shared, refill(form, inputs));
      if (!y->has_value()) y->emplace(map_tensors(result, blank));
      return tensors_in(result);
    };
    const TensorList results = detail::checkpoint(run, tensors_in(x), where);
    return refill(y->value(), results);  // NOLINT(bugprone-unchecked-optional-access): it has run
  };
}

}  // namespace gradus
