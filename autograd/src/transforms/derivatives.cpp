// grad, jvp, vjp, hvp and jacobian, each a few products with one Linearization.
#include <gradus/create.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/transforms.hpp>

#include "transforms/linearization.hpp"
#include "transforms/vmap.hpp"

namespace gradus::detail {
namespace {

Index total_elements(const TensorList& tensors) {
  Index total = 0;
  for (const Tensor& t : tensors) total += t.numel();
  return total;
}

// The derivatives of all outputs along each element of `side[which]`, or the reverse, as rows.
TensorList along_each_element(Linearization& linear, bool forward, std::size_t which) {
  const TensorList& side = forward ? linear.inputs() : linear.outputs();
  const Tensor& varied = side[which];
  Shape shape{varied.numel()};
  for (const Index size : varied.shape()) shape.push_back(size);
  const Tensor basis =
      reshape(eye(varied.numel(), floating(varied.dtype())).to(varied.device()), shape);
  const auto product = [&](const TensorList& row) {
    TensorList v(side.size());
    v[which] = row.front();
    return forward ? linear.push_forward(v) : linear.pull_back(v);
  };
  return map_rows(product, {basis});
}

}  // namespace

Derived value_and_grad(const char* name, const ListFunction& f, const TensorList& x,
                       Location where) {
  const Call call(name, where);
  Linearization linear(f, x);
  const Tensor& y = linear.outputs().front();
  if (y.numel() != 1) {
    fail(
        "the function must return one element, but the shape is {}; reduce it with sum, or use "
        "jacobian",
        y.shape());
  }
  return {linear.values(), linear.pull_back({ones(y.shape(), floating(y.dtype()))})};
}

Derived jvp(const ListFunction& f, const TensorList& x, const TensorList& v, Location where) {
  const Call call("jvp", where);
  require_defined(v);
  Linearization linear(f, x);
  return {linear.values(), linear.push_forward(v)};
}

Derived vjp(const ListFunction& f, const TensorList& x, const TensorList& v, Location where) {
  const Call call("vjp", where);
  require_defined(v);
  Linearization linear(f, x);
  return {linear.values(), linear.pull_back(v)};
}

// The Hessian is symmetric, so v H serves, and a backward sweep is the cheaper direction.
Derived hvp(const ListFunction& f, const TensorList& x, const TensorList& v, Location where) {
  const Call call("hvp", where);
  const auto gradient_and_value = [&](const TensorList& point) {
    Derived first = value_and_grad("hvp", f, point, where);
    first.derivatives.push_back(first.values.front());
    return first.derivatives;
  };
  if (v.size() != x.size()) fail("v has {} tensors, but x has {}", v.size(), x.size());
  require_defined(v);
  Linearization linear(gradient_and_value, x, 1);
  return {{linear.values().back()}, linear.pull_back(v)};
}

TensorList jacobian(const ListFunction& f, const TensorList& x, Location where) {
  const Call call("jacobian", where);
  Linearization linear(f, x);
  const TensorList& y = linear.outputs();
  const bool forward = total_elements(x) < total_elements(y) && linear.can_push_forward();

  TensorList blocks(y.size() * x.size());
  for (std::size_t which = 0; which < (forward ? x : y).size(); ++which) {
    const TensorList rows = along_each_element(linear, forward, which);
    for (std::size_t other = 0; other < rows.size(); ++other) {
      const std::size_t output = forward ? other : which;
      const std::size_t input = forward ? which : other;
      Shape shape = y[output].shape();
      for (const Index size : x[input].shape()) shape.push_back(size);
      const Tensor matrix =
          reshape(rows[other], {rows[other].shape()[0], (forward ? y : x)[other].numel()});
      blocks[output * x.size() + input] = reshape(forward ? transpose(matrix) : matrix, shape);
    }
  }
  return blocks;
}

}  // namespace gradus::detail
