// grad, jvp, vjp, hvp, jacobian and hessian, against calculus, alone and nested.
#include <cmath>

#include "support/check.hpp"
#include "support/source_line.hpp"

namespace gradus::test {
namespace {

Tensor rosenbrock(const Tensor& p) { return square(1 - p[0]) + 100 * square(p[1] - square(p[0])); }

const auto opaque_cube = [] {
  const auto raw = [](const Tensor& t, auto f) {
    std::vector<double> values = t.to_vector<double>();
    for (double& value : values) value = f(value);
    return from_span(values, t.shape());
  };
  return custom_op(
      "raw_cube", [=](const Tensor& x) { return raw(x, [](double v) { return v * v * v; }); },
      [=](const Tensor& upstream, const Tensor& /*output*/, const Tensor& x) {
        return raw(upstream, [](double u) { return u; }) *
               raw(x, [](double v) { return 3 * v * v; });
      });
};

TEST_CASE("the transforms give Rosenbrock's derivatives, with tracking on and off") {
  std::optional<NoGrad> guard;
  if (GENERATE(false, true)) guard.emplace();
  const Tensor p = tensor({-1.2, 1.0}, f64);
  const Tensor v = tensor({1.0, 2.0}, f64);
  const auto [value, gradient] = value_and_grad(rosenbrock)(p);
  CHECK(near(value, {24.2}));
  CHECK(near(gradient, {-215.6, -88}));
  CHECK(near(jvp(rosenbrock, p, v).second, {-391.6}));
  CHECK(near(vjp(rosenbrock, p, Tensor(2.0)).second, {-431.2, -176}));
  CHECK(near(hvp(rosenbrock, p, v).first, {24.2}));
  CHECK(near(hvp(rosenbrock, p, v).second, {2290, 880}));
  CHECK(near(jvp(grad(rosenbrock), p, v).second, {2290, 880}));
  CHECK(near(grad([&](const Tensor& x) { return jvp(rosenbrock, x, v).second; })(p), {2290, 880}));
  CHECK(near(hessian(rosenbrock)(p), {1330, 480, 480, 200}));
  CHECK(near(jacobian(hessian(rosenbrock))(p), {-2880, -400, -400, 0, -400, 0, 0, 0}));
  CHECK_FALSE(value.requires_grad());
  CHECK_FALSE(gradient.requires_grad());
  CHECK_FALSE(hessian(rosenbrock)(p).requires_grad());
}

TEST_CASE("an inner derivative never sees an outer one's perturbation") {
  const auto outer = [](const Tensor& x) {
    return grad([&](const Tensor& y) { return x * y * y; })(x);
  };
  CHECK(near(grad(outer)(2.0), {8}));
  CHECK(near(jvp(outer, 2.0, 1.0).second, {8}));
  const auto forward = [](const Tensor& x) {
    return x * jvp([&](const Tensor& y) { return x + y; }, x, Tensor(1.0)).second;
  };
  CHECK(near(jvp(forward, 1.0, 1.0).second, {1}));
}

TEST_CASE("a transform's result is tracked exactly when it depends on something outside") {
  const Tensor w = variable(3.0);
  const auto slope = grad([&](const Tensor& x) { return w * x * x; });
  CHECK(near(grad(slope(2.0), w), {4}));
  CHECK(near(grad(grad([](const Tensor& x) { return x * x * x; })(w), w), {18}));
  CHECK(near(grad(vjp([](const Tensor& x) { return x * x; }, 2.0, w).second, w), {4}));
  CHECK(near(grad(hvp([&](const Tensor& x) { return x * x + w; }, 2.0, 1.0).first, w), {1}));
  CHECK_FALSE(w.has_grad());
  const NoGrad guard;
  CHECK(near(slope(2.0), {12}));
  CHECK_FALSE(slope(w).requires_grad());
}

TEST_CASE("a constant function has zero derivatives") {
  const auto constant = [](const Tensor& /*x*/) { return Tensor(5.0); };
  const Tensor x = ones({2});
  CHECK(equal(grad(constant)(x), zeros({2})));
  CHECK(equal(hessian(constant)(x), zeros({2, 2})));
  CHECK(equal(jvp(constant, x, x).second, {0}));
}

TEST_CASE("transforms take several tensors, and pass other arguments through") {
  const Tensor a = tensor({1.0, 2.0}, f64);
  const Tensor b = tensor(3.0, f32);
  const auto f = [](const std::vector<Tensor>& x, int power) {
    return sum(pow(x[0], power)) * x[1];
  };
  const std::vector<Tensor> gradients = grad(f)(std::vector{a, b}, 2);
  CHECK(near(gradients[0], {6, 12}));
  CHECK(equal(gradients[1], tensor(5.0, f32)));

  const auto blocks = hessian(f)(std::vector{a, b}, 2);
  CHECK(near(blocks[0][0], {6, 0, 0, 6}));
  CHECK(near(blocks[0][1], {2, 4}));
  CHECK(near(blocks[1][0], {2, 4}));
  CHECK(near(blocks[1][1], {0}));

  const auto both = [](const Tensor& x, const Tensor& y) { return std::pair(x * y, sum(x)); };
  const auto [values, tangents] = jvp(both, std::tuple(a, b), std::tuple(a, b));
  CHECK(near(values.first, {3, 6}));
  CHECK(near(tangents.first, {6, 12}));
  CHECK(near(tangents.second, {3}));
}

TEST_CASE("jacobian is the same matrix whichever side is larger") {
  const auto [rows, columns] = GENERATE(std::pair(2, 7), std::pair(7, 2), std::pair(0, 3));
  const Tensor a = randn({rows, columns}, f64);
  const Tensor x = randn({columns}, f64);
  const Tensor want = unsqueeze(cos(matmul(a, x)), 1) * a;
  CHECK(near(jacobian([&](const Tensor& v) { return sin(matmul(a, v)); })(x), want));
}

TEST_CASE("an exact zero beats infinity in forward mode too") {
  const Tensor x = tensor({0.0, 2.0}, f64);
  const auto branch = [](const Tensor& v) { return where(v > 1, 1 / v, 3 * v); };
  CHECK(equal(jvp(branch, x, ones({2}, f64)).second, {3, -0.25}));
  const auto root = [](const Tensor& v) { return sqrt(v); };
  CHECK(equal(jvp(root, tensor({0.0, 4.0}), tensor({0.0, 1.0})).second, {0, 0.25}));
  const auto product = [](const Tensor& v) { return prod(v); };
  CHECK(equal(hessian(product)(tensor({5, 0, 4})), {0, 4, 0, 4, 0, 5, 0, 5, 0}));
}

TEST_CASE("transforms work through custom ops") {
  const auto cube = custom_op(
      "cube", [](const Tensor& v) { return v * v * v; },
      [](const Tensor& upstream, const Tensor&, const Tensor& v) { return upstream * 3 * v * v; });
  const auto f = [&](const Tensor& v) { return cube(v); };
  const Tensor x = tensor({1.0, 2.0}, f64);
  CHECK(near(jvp(f, x, x).second, {3, 24}));
  CHECK(near(hessian([&](const Tensor& v) { return sum(cube(v)); })(x), {6, 0, 0, 12}));
  CHECK(near(vmap(grad(grad(f)))(x), {6, 12}));
  CHECK(near(grad([&](const Tensor& v) { return sum(vmap(f)(v)); })(x), {3, 12}));
}

TEST_CASE("an opaque custom op runs row by row, and has no second derivative") {
  const auto cube = opaque_cube();
  const auto f = [&](const Tensor& v) { return cube(v); };
  const Tensor x = tensor({1.0, 2.0, 3.0}, f64);
  CHECK(near(vmap(f)(x), {1, 8, 27}));
  CHECK(near(vmap(grad(f))(x), {3, 12, 27}));
  CHECK(near(grad([&](const Tensor& v) { return sum(vmap(f)(v)); })(x), {3, 12, 27}));
  CHECK(near(jacobian([&](const Tensor& v) { return cube(v * x); })(1.0), {3, 24, 81}));
  CHECK_ERROR(grad(grad(f))(2.0), "raw_cube", "raw values");
  CHECK_ERROR(vmap(grad(grad(f)))(x), "raw_cube", "raw values");
  CHECK_ERROR(jvp(f, x, x), "raw_cube", "raw values");
}

TEST_CASE("reading n elements one by one makes a graph of O(n) elements on the way back") {
  // At O(n²) this would need 40,000 tensors of 320 kB each.
  constexpr int count = 40'000;
  const Tensor x = variable(arange(count, f64));
  Tensor total = Tensor(0.0);
  for (int i = 0; i < count; ++i) total = total + square(x[i]);
  const Tensor first = grad(total, x);
  CHECK(equal(first, 2 * detach(x)));
  CHECK(equal(grad(sum(first), x), full({count}, 2, f64)));
}

TEST_CASE("mistakes with transforms are named") {
  const auto twice = [](const Tensor& x) { return 2 * x; };
  CHECK_ERROR(grad(twice)(ones({3})), "grad", "[3]", "jacobian", this_line());
  CHECK_ERROR(grad(twice)(ones({}, i64)), "i64");
  CHECK_ERROR(jvp(twice, ones({3}), ones({2})), "jvp", "[2]", "[3]");
  CHECK_ERROR(vjp(twice, ones({3}), ones({2})), "vjp", "[2]", "[3]");
  const auto broken = [](const Tensor& x) { return matmul(x, x); };
  const std::string line = line_above();
  CHECK_ERROR(hessian(broken)(ones({2, 3})), "matmul", line);
  CHECK(is_grad_enabled());
}

TEST_CASE("hooks see a complete gradient, in order, and may replace it") {
  const Tensor w = variable(2.0);
  const Tensor h = 3 * w;
  std::vector<double> seen;
  register_hook(h, [&](const Tensor& gradient) { seen.push_back(gradient.item()); });
  const HookHandle clip = register_hook(h, [](const Tensor& g) { return clamp(g, -1, 1); });
  register_hook(w, [](const Tensor& gradient) { return 10 * gradient; });
  const Tensor y = h * h + h;
  y.backward({.retain = true});
  CHECK(seen == std::vector{13.0});
  CHECK(equal(w.grad(), {30}));
  clip.remove();
  CHECK(equal(grad(y, w), {390}));

  register_hook(h, [](const Tensor& /*gradient*/) { return ones({2}); });
  CHECK_ERROR(y.backward(), "hook", "[2]");
  CHECK(equal(w.grad(), {30}));
  CHECK_ERROR(register_hook(ones({}), [](const Tensor&) {}), "not tracked");
}

TEST_CASE("jacobian obeys a hook whatever its shape") {
  for (const int outputs : {1, 3}) {
    const auto f = [&](const Tensor& x) {
      const Tensor h = x * 1;
      register_hook(h, [](const Tensor& gradient) { return gradient * 5; });
      return expand(sum(h), {outputs});
    };
    CHECK(equal(jacobian(f)(ones({2})), full({outputs, 2}, 5)));
  }
}

TEST_CASE("a derivative that captures an older graph stays linked to it") {
  const Tensor start = variable(1.0);
  Tensor h = start * 1;
  for (int i = 0; i < 3; ++i) h = h + grad([&](const Tensor& x) { return x * x * h; })(Tensor(0.5));
  CHECK(equal(grad(h, start), {8}));
  const Tensor y = start * start;
  start.assign(2);
  CHECK_ERROR(grad(y + start, start), "written");
  start.requires_grad(false);
  CHECK_ERROR(grad(variable(1.0) * start, start), "frozen");
}

}  // namespace
}  // namespace gradus::test
