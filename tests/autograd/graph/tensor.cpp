// Tensors as handles: sharing, leaves, writes, tracking, and what must not compile.
#include <cmath>
#include <gradus/extend.hpp>
#include <type_traits>

#include "support/check.hpp"

namespace gradus::test {
namespace {

// A requires-expression is false, not an error, only inside a template.
template <class T>
struct WhatCompiles {
  static_assert(requires(T t) { t = t[0]; });
  static_assert(!requires(T t) { t[0] = t; });
  static_assert(requires(T t) { t *= 2; });
  static_assert(!requires(T t) { t.grad() *= 2; });
  static_assert(!requires(T t) { t[0] += 1; });
  static_assert(requires(T t) { max(t, 0); });
  static_assert(!requires(T t) { max(t, 0.5); });
  static_assert(!requires(T t) { sum(t, true); });
  static_assert(!requires(T t) { t[0.5]; });
  static_assert(!requires(T t) { reshape(t, {2.5}); });
  static_assert(std::is_constructible_v<T, double> && !std::is_convertible_v<double, T>);
  static_assert(std::is_constructible_v<bool, T> && !std::is_convertible_v<T, bool>);
  static_assert(!std::is_constructible_v<double, T>);
  static_assert(sizeof(T) == sizeof(void*) && std::is_nothrow_move_constructible_v<T>);
};
template struct WhatCompiles<Tensor>;

TEST_CASE("copies of a handle are one tensor") {
  const Tensor w = variable(tensor({{1, 2, 3}}), "w");
  Tensor copy = w;
  CHECK(copy.is(w));
  CHECK(extend::identity(copy) == extend::identity(w));
  copy.assign(zeros({1, 3}));
  CHECK(equal(w, {0, 0, 0}));
  CHECK(copy.name() == "w");

  copy = reshape(w, w.shape());
  CHECK_FALSE(copy.is(w));
  CHECK(extend::identity(copy) != extend::identity(w));
  CHECK(copy.name().empty());
  CHECK(copy.named("copy").is(copy));
  CHECK(copy.name() == "copy");
  CHECK(copy.rank() == 2);
  CHECK(copy.numel() == 3);
  CHECK(copy.defined());
  CHECK_FALSE(Tensor().defined());
}

template <class T>
T price(const T& spot) {
  using std::exp;
  T total(0.5);
  if (spot > 1) total += exp(-spot) * spot;
  return total;
}

TEST_CASE("code templated on its number type runs on tensors") {
  CHECK(near(price(Tensor(2.0)), {price(2.0)}));
  CHECK(near(price(Tensor(0.5)), {price(0.5)}));
  CHECK(static_cast<bool>(tensor({{-0.25}})));
  CHECK_FALSE(static_cast<bool>(tensor({0}, i64)));
}

TEST_CASE("a variable is a new leaf, cut from the history of its value") {
  const Tensor a = variable(2.0);
  const Tensor b = variable(a * a);
  CHECK(equal(b, Tensor(4.0)));
  CHECK_FALSE(b.has_grad());
  CHECK(equal(b.grad(), Tensor(0.0)));
  (3 * b).backward();
  CHECK(b.has_grad());
  CHECK_FALSE(a.has_grad());
  CHECK(equal(b.grad(), {3}));
  CHECK_FALSE(b.grad().requires_grad());
  CHECK(extend::is_variable(b));
  CHECK_FALSE(extend::is_variable(3 * b));
  CHECK_FALSE(extend::is_buffer(b));
}

TEST_CASE("set_grad replaces a gradient, and zero_grad forgets it") {
  const Tensor w = variable(tensor({1, 2}));
  const Tensor given = tensor({10, 20});
  w.set_grad(given);
  sum(w).backward();
  CHECK(equal(w.grad(), tensor({11, 21})));
  CHECK(equal(given, {10, 20}));
  w.set_grad(w * 2);
  CHECK(equal(w.grad(), {2, 4}));
  CHECK_FALSE(w.grad().requires_grad());
  w.zero_grad();
  CHECK_FALSE(w.has_grad());
  CHECK(equal(w.grad(), {0, 0}));
  sum(w).backward();
  CHECK(equal(w.grad(), {1, 1}));
}

TEST_CASE("assign takes the value alone, in the dtype of the variable") {
  const Tensor w = variable(tensor({{1, 2}, {3, 4}}));
  const Tensor other = variable(ones({2, 2}, f64));
  w.assign(other * 0.1);
  CHECK(equal(w, full({2, 2}, 0.1, f32)));
  sum(w).backward();
  CHECK_FALSE(other.has_grad());
  w.assign(7);
  CHECK(equal(w, full({2, 2}, 7)));
  CHECK(equal(w.grad(), {1, 1, 1, 1}));
}

TEST_CASE("assign reads its value before it writes, when both are one memory") {
  const int n = GENERATE(2, 100);
  const Tensor start = reshape(arange(n * n, f32), {n, n});
  const Tensor w = variable(start + 0);
  w.assign(transpose(w));
  CHECK(equal(w, transpose(start)));
  w.assign(w);
  CHECK(equal(w, transpose(start)));
  w.assign(w[0][1]);
  CHECK(equal(w, full({n, n}, n)));
}

TEST_CASE("a view, a detach or a gradient keeps its value when its source is written") {
  using View = Tensor (*)(const Tensor&);
  // One at a time, since any one of them that shares the storage would protect the rest.
  const std::vector<View> views{[](auto& w) { return detach(w); },
                                [](auto& w) { return reshape(w, w.shape()); },
                                [](auto& w) { return reshape(w, {1, -1})[0]; },
                                [](auto& w) { return w.to(w.dtype()); },
                                [](auto& w) { return variable(w); },
                                [](auto& w) { return w.grad(); },
                                [](auto& w) { return reshape(w.grad(), {-1}); }};
  const Shape shape = GENERATE(Shape{}, Shape{3}, Shape{100, 30});
  for (std::size_t i = 0; i < views.size(); ++i) {
    CAPTURE(shape, i);
    const Tensor w = variable(ones(shape));
    sum(w).backward();
    const Tensor held = views[i](w);
    sum(w).backward();
    w.assign(5);
    w.zero_grad();
    sum(7 * w).backward();
    CHECK(equal(held, ones(held.shape())));
  }
}

TEST_CASE("writing a variable leaves alone the tensors that its values came from") {
  const Shape shape = GENERATE(Shape{}, Shape{3}, Shape{100, 30});
  const Tensor initial = ones(shape);
  const Tensor assigned = full(shape, 2);
  const Tensor w = variable(initial);
  w.assign(assigned);
  w.assign(3);
  CHECK(equal(initial, ones(shape)));
  CHECK(equal(assigned, full(shape, 2)));
}

TEST_CASE("compound assignment rebinds the handle, and leaves other handles alone") {
  const Tensor w = variable(3.0);
  Tensor a = w * 1;
  const Tensor before = a;
  a += w;
  a *= w;
  a -= 2;
  a /= 4;
  CHECK(equal(before, {3}));
  CHECK(equal(a, {4}));
  CHECK(equal(grad(a, w), {3}));

  Tensor handle = w;
  CHECK_ERROR(handle += 1, "assign", "= a + b");
  CHECK_ERROR(handle -= 1, "assign");
  CHECK_ERROR(handle *= 2, "assign");
  CHECK_ERROR(handle /= 2, "assign");
  CHECK(handle.is(w));
}

TEST_CASE("a frozen variable is a constant until it is thawed") {
  const Tensor w = variable(3.0);
  const Tensor x = variable(2.0);
  w.requires_grad(false);
  CHECK_FALSE((w * w).requires_grad());
  CHECK(extend::is_variable(w));
  (w * x).backward();
  CHECK_FALSE(w.has_grad());
  w.assign(5);
  w.requires_grad(true);
  (w * x).backward();
  CHECK(equal(w.grad(), {2}));
  CHECK(equal(x.grad(), {3 + 5}));
}

TEST_CASE("a buffer takes assign and gets no gradient") {
  const Tensor steps = extend::buffer(zeros({2}, i64), "steps");
  steps.assign(steps + 1);
  CHECK(equal(steps, ones({2}, i64)));
  CHECK(steps.name() == "steps");
  CHECK(extend::is_buffer(steps));
  CHECK_FALSE(extend::is_variable(steps));
  CHECK_FALSE(extend::buffer(variable(1.0) * 2).requires_grad());
}

TEST_CASE("convert_in_place changes the dtype for every handle, and of the gradient") {
  const Shape shape = GENERATE(Shape{}, Shape{2}, Shape{100});
  const Tensor w = variable(full(shape, 0.1, f32));
  const Tensor earlier = detach(w);
  sum(3 * w).backward();
  extend::convert_in_place(Tensor(w), f64);
  CHECK(equal(w, full(shape, 0.1F, f64)));
  CHECK(equal(w.grad(), full(shape, 3, f64)));
  CHECK(equal(earlier, full(shape, 0.1, f32)));
}

TEST_CASE("NoGrad guards nest, and an exception restores the mode") {
  const Tensor w = variable(2.0);
  {
    const NoGrad outer;
    const auto fail_inside = [&] {
      const NoGrad inner;
      return matmul(w, w);
    };
    CHECK_ERROR(fail_inside(), "matmul");
    CHECK_FALSE(is_grad_enabled());
    CHECK_FALSE((w * w).requires_grad());
    CHECK(variable(1.0).requires_grad());
  }
  CHECK(is_grad_enabled());
  CHECK(equal(grad(w * detach(w), w), {2}));
}

}  // namespace
}  // namespace gradus::test
