// The backward sweep: `backward`, `grad` and custom ops, and the graphs that they refuse.
#include <cmath>
#include <gradus/extend.hpp>
#include <stdexcept>
#include <tuple>

#include "support/check.hpp"
#include "support/source_line.hpp"

namespace gradus::test {
namespace {

// A scalar, a tensor whose value fits in its node, and one whose value a sweep releases.
const std::vector<Shape> every_storage{{}, {2}, {100, 30}};

// The identity, which counts the calls of its backward rule.
auto counting_op(int& visits) {
  return custom_op(
      "count", [](const Tensor& x) { return x; },
      [&visits](const Tensor& upstream, const Tensor& /*output*/, const Tensor& /*x*/) {
        ++visits;
        return upstream;
      });
}

TEST_CASE("gradients add where paths meet, and each node is visited once") {
  int visits = 0;
  const Tensor x = variable(2.0);
  const Tensor h = counting_op(visits)(3 * x);
  const Tensor y = h * h + h;
  CHECK(equal(grad(y, x), {39}));
  CHECK(visits == 1);
  y.backward();
  CHECK(equal(x.grad(), {39}));
  CHECK(visits == 2);
}

TEST_CASE("a graph with 2^60 paths is swept node by node") {
  const Tensor x = variable(1.0);
  Tensor y = x;
  for (int level = 0; level < 60; ++level) y = y + y;
  y.backward();
  CHECK(equal(x.grad(), {0x1p60}));
}

TEST_CASE("a gradient that two inputs share is not written through either") {
  const Shape shape = GENERATE(from_range(every_storage));
  const Tensor a = variable(ones(shape));
  const Tensor b = variable(ones(shape));
  const Tensor upstream = full(shape, 2);
  const Tensor h = a * 3;
  (h * 5 + (h + b) + a).backward(upstream);
  (a + b).backward(upstream);
  CHECK(equal(a.grad(), full(shape, 2 * (15 + 3 + 1) + 2)));
  CHECK(equal(b.grad(), full(shape, 2 + 2)));
  CHECK(equal(upstream, full(shape, 2)));
}

TEST_CASE("repeated and overlapping reads of one tensor add up") {
  const Tensor x = variable(zeros({3}));
  sum(index_select(x, 0, tensor({2, 0, 2}, i64)) * tensor({1, 10, 100})).backward();
  CHECK(equal(x.grad(), {10, 0, 101}));
  x.zero_grad();
  (sum(slice(x, 0, 0, 2)) + 10 * sum(slice(x, 0, 1, 3)) + 100 * x[1] + sum(cat({x, x}))).backward();
  CHECK(equal(x.grad(), {3, 113, 12}));
}

TEST_CASE("a leaf can be swept itself, any number of times") {
  const Tensor x = variable(tensor({{5.0}}));
  x.backward();
  x.backward(tensor({{2}}, f64));
  CHECK(equal(x.grad(), tensor({{3}})));
  CHECK(equal(grad(x, x), tensor({{1}})));
}

TEST_CASE("a graph is swept again only if it was retained") {
  const Shape shape = GENERATE(from_range(every_storage));
  const Tensor x = variable(full(shape, 2));
  const Tensor h = x * x;
  const Tensor y = sum(h * h);
  y.backward({.retain = true});
  CHECK(equal(x.grad(), full(shape, 32)));
  y.backward();
  CHECK(equal(x.grad(), full(shape, 64)));
  CHECK_ERROR(y.backward(), "retain", "detach", this_line());
  CHECK_ERROR(grad(y, x), "retain");

  const Tensor fresh = variable(1.0);
  CHECK_ERROR((sum(h) + fresh).backward(), "retain");
  CHECK_ERROR((fresh + sum(h)).backward(), "retain");
  CHECK_FALSE(fresh.has_grad());
  CHECK(equal(x.grad(), full(shape, 64)));
  CHECK(equal(h, full(shape, 4)));
  CHECK(equal(grad(sum(detach(h) * x), x), full(shape, 4)));
}

TEST_CASE("a compiled step sweeps a retained graph again, and refuses what eager code refuses") {
  const Shape shape = GENERATE(from_range(every_storage));
  const Tensor x = variable(full(shape, 2));
  const auto step = compile([&](bool retain, bool writes) {
    x.zero_grad();
    const Tensor h = x * x;
    const Tensor y = sum(h * h);
    y.backward({.retain = retain});
    Tensor first = x.grad();
    if (writes) x.assign(x - first);
    y.backward();
    return first;
  });
  for (int call = 0; call < 3; ++call) CHECK(equal(step(true, false), full(shape, 32)));
  CHECK(contains(step.plan(), {"kernel"}));
  CHECK_ERROR(step(false, false), "retain", "detach");
  CHECK_ERROR(step(true, true), "was written at", "had read it");
  CHECK(equal(x, full(shape, 2)));
  CHECK(equal(x.grad(), full(shape, 64)));
}

TEST_CASE("a sweep releases nothing that another graph still needs") {
  const Tensor w = variable(ones({100, 30}));
  const auto two_losses = [&] {
    const Tensor batch = full(w.shape(), 3);
    return std::pair(sum(w * batch), sum(square(w) * batch));
  };
  const auto [first, second] = two_losses();
  first.backward();
  second.backward();
  CHECK(equal(w.grad(), full(w.shape(), 3 + 6)));
}

TEST_CASE("a sweep refuses a variable written since it was read, and names both lines") {
  const Shape shape = GENERATE(from_range(every_storage));
  const Tensor w = variable(full(shape, 3));
  const Tensor other = variable(1.0);
  w.set_grad(ones(shape));
  const Tensor y = other + sum(w * w) + other;
  const std::string read = line_above();
  w.assign(w - 0.5 * w.grad());
  const std::string written = line_above();
  CHECK_ERROR(y.backward(), read, written);
  CHECK_ERROR(grad(y, w), read, written);
  CHECK(equal(w.grad(), ones(shape)));
  CHECK_FALSE(other.has_grad());
  CHECK(equal(grad(sum(w * w), w), full(shape, 5)));
}

TEST_CASE("a buffer or a frozen variable written since it was read never gives a new value") {
  const Shape shape = GENERATE(from_range(every_storage));
  const Tensor frozen = variable(full(shape, 3));
  frozen.requires_grad(false);
  for (const Tensor& scale : {extend::buffer(full(shape, 3)), frozen}) {
    const Tensor x = variable(ones(shape));
    const Tensor y = sum(x * scale);
    scale.assign(7);
    const std::string written = line_above();
    CHECK_ERROR(y.backward(), written);
  }
}

TEST_CASE("a named intermediate keeps the latest sweep's gradient, and others keep none") {
  const Shape shape = GENERATE(from_range(every_storage));
  const Tensor x = variable(full(shape, 2));
  const Tensor plain = 3 * x;
  const Tensor named = (plain + 1).named("named");
  sum(5 * named).backward({.retain = true});
  CHECK(equal(named.grad(), full(shape, 5)));
  CHECK_FALSE(plain.has_grad());
  CHECK_ERROR(plain.grad(), "named", "keep_grads", this_line());
  CHECK_ERROR(ones(shape).grad(), "grad", this_line());

  sum(7 * named + plain).backward({.keep_grads = true});
  CHECK(equal(named.grad(), full(shape, 7)));
  CHECK(equal(plain.grad(), full(shape, 8)));
  CHECK(equal(x.grad(), full(shape, 15 + 24)));
}

TEST_CASE("grad touches no stored gradient, and keeps the graph") {
  const Tensor x = variable(3.0);
  const Tensor unused = variable(ones({2}));
  const Tensor h = (x * x).named("h");
  const Tensor y = h * x;
  const std::vector<Tensor> gradients = grad(y, {x, h, unused, x, y});
  REQUIRE(gradients.size() == 5);
  CHECK(equal(stack({gradients[0], gradients[1], gradients[3], gradients[4]}), {27, 3, 27, 1}));
  CHECK(equal(gradients[2], zeros({2})));
  CHECK_FALSE(x.has_grad());
  CHECK_FALSE(h.has_grad());
  y.backward();
  CHECK(equal(x.grad(), {27}));
}

TEST_CASE("grad computes no gradient that was not asked for") {
  int visits = 0;
  const Tensor x = variable(3.0);
  const Tensor h = counting_op(visits)(variable(2.0));
  CHECK(equal(grad(x * h, x), {2}));
  CHECK(equal(grad(x * h, h), {3}));
  CHECK(visits == 0);
}

TEST_CASE("grad goes to any order, past where a polynomial ends") {
  const Shape shape = GENERATE(from_range(every_storage));
  const Tensor x = variable(full(shape, 2, f64));
  Tensor y = x * x * x;
  for (const double derivative : {12, 12, 6, 0, 0}) {
    y = grad(sum(y), x);
    CHECK(equal(y, full(shape, derivative, f64)));
  }
  Tensor wave = sin(2 * x);
  for (int order = 0; order < 4; ++order) wave = grad(sum(wave), x);
  CHECK(near(wave, 16 * sin(2 * x)));
}

TEST_CASE("a loss can hold a gradient") {
  const Tensor w = variable(3.0);
  const Tensor x = variable(2.0);
  square(grad(w * x * x, x)).backward();  // (2wx)^2
  CHECK(equal(w.grad(), {8 * 3 * 2 * 2}));
  CHECK(equal(x.grad(), {8 * 3 * 3 * 2}));
}

TEST_CASE("under NoGrad, a graph made earlier still gives its gradients, untracked") {
  const Tensor x = variable(3.0);
  const Tensor y = x * x;
  const NoGrad guard;
  CHECK(equal(grad(y, x), {6}));
  CHECK_FALSE(grad(y, x).requires_grad());
  y.backward();
  CHECK(equal(x.grad(), {6}));
}

TEST_CASE("a derivative that could only be a mistake is an error") {
  const Tensor x = variable(ones({2}));
  const Tensor constant = ones({2});
  const Tensor y = sum(x * constant);
  CHECK_ERROR(sum(constant).backward(), "backward", this_line());
  CHECK_ERROR(grad(detach(y), x), "grad", this_line());
  CHECK_ERROR(grad(y, constant), "grad", this_line());
  CHECK_ERROR(grad(y, x[0]), "grad", this_line());
}

TEST_CASE("a custom op written in Tensor ops has every derivative") {
  bool tracked_in_forward = true;
  const auto cube = custom_op(
      "cube",
      [&](const Tensor& x) {
        tracked_in_forward = (x * x).requires_grad();
        return x * x * x;
      },
      [](const Tensor& upstream, const Tensor& output, const Tensor& x) {
        return upstream * 3 * output / x;
      });
  const Shape shape = GENERATE(from_range(every_storage));
  const Tensor x = variable(full(shape, 2, f64));
  const Tensor y = sum(cube(x + 0));
  CHECK_FALSE(tracked_in_forward);
  CHECK(near(grad(sum(grad(y, x)), x), full(shape, 12, f64)));
  y.backward();
  CHECK(near(x.grad(), full(shape, 12, f64)));
  CHECK_FALSE(cube(detach(x)).requires_grad());
}

TEST_CASE("a custom op gives one gradient for each input, with an undefined one for zeros") {
  const auto forward = [](const Tensor& a, const Tensor& b, const Tensor& /*unused*/) {
    return a * b;
  };
  const auto as_tuple = [](auto& upstream, auto& /*output*/, auto& a, auto& b, auto& /*unused*/) {
    return std::tuple(upstream * b, upstream * a, Tensor());
  };
  const auto as_vector = [](auto& upstream, auto& /*output*/, auto& a, auto& b, auto& /*unused*/) {
    return std::vector{upstream * b, upstream * a, Tensor()};
  };
  for (const auto& product :
       {custom_op("tuple", forward, as_tuple), custom_op("vector", forward, as_vector)}) {
    const std::vector<Tensor> x{variable(2.0), variable(3.0), variable(4.0)};
    CHECK(equal(stack(grad(product(x[0], x[1], x[2]), x)), {3, 2, 0}));
    CHECK(equal(grad(product(x[0], x[0], arange(2)), x[0]), {4}));
    product(x[0], x[1], x[2] * 2).backward();
    CHECK(equal(stack({x[0].grad(), x[1].grad(), x[2].grad()}), {3, 2, 0}));
  }
}

TEST_CASE("a graph keeps its custom op alive") {
  int visits = 0;
  const Tensor x = variable(2.0);
  const Tensor y = counting_op(visits)(x);
  y.backward();
  CHECK(visits == 1);
  CHECK_FALSE(y.is(x));
}

TEST_CASE("differentiating a backward rule that reads raw values is an error, never zero") {
  const auto wrapped = custom_op(
      "wrapped_sine", [](const Tensor& x) { return Tensor(std::sin(x.item())); },
      [](const Tensor& upstream, const Tensor& /*output*/, const Tensor& x) {
        return upstream * std::cos(x.item());
      });
  const Tensor x = variable(1.0);
  const Tensor slope = grad(wrapped(x), x);
  CHECK(near(slope, {std::cos(1.0)}));
  CHECK_ERROR(grad(slope, x), "wrapped_sine");
  CHECK_ERROR((slope + x).backward(), "wrapped_sine");
}

TEST_CASE("a custom op's wrong results are named") {
  const auto with_backward = [](const std::vector<Tensor>& gradients) {
    const auto op = custom_op(
        "faulty", [](const Tensor& x) { return sum(x); },
        [=](const Tensor& /*upstream*/, const Tensor& /*output*/, const Tensor& /*x*/) {
          return gradients;
        });
    return op(variable(ones({2, 3})));
  };
  CHECK_ERROR(with_backward({ones({3})}).backward(), "faulty", "[3]", "[2, 3]");
  CHECK_ERROR(with_backward({ones({2, 3}), ones({2, 3})}).backward(), "faulty", "2");
  CHECK_ERROR(with_backward({}).backward(), "faulty", "0");
  const auto no_value = custom_op(
      "no_value", [](const Tensor& /*x*/) { return Tensor(); },
      [](const Tensor& upstream, const Tensor& /*output*/, const Tensor& /*x*/) {
        return upstream;
      });
  CHECK_ERROR(no_value(ones({})), "no_value", this_line());
  CHECK_ERROR(no_value(Tensor()), "no_value", this_line());
}

TEST_CASE("an exception in a custom op passes through, and the engine still works") {
  const auto fragile = custom_op(
      "fragile", [](const Tensor& x) { return x > 0 ? x : throw std::domain_error("forward"); },
      [](const Tensor& /*upstream*/, const Tensor& /*output*/, const Tensor& /*x*/) -> Tensor {
        const NoGrad guard;
        throw std::domain_error("backward");
      });
  const Tensor x = variable(3.0);
  const Tensor h = x * x;
  CHECK_THROWS_AS(fragile(-x), std::domain_error);
  CHECK_THROWS_AS(grad(fragile(h) + h, x), std::domain_error);
  CHECK_THROWS_AS((fragile(h) + h).backward({.retain = true}), std::domain_error);
  CHECK(is_grad_enabled());
  CHECK_ERROR(eye(-2), "eye", this_line());
  h.backward();
  CHECK(equal(x.grad(), {6}));
}

TEST_CASE("an exception in a recording or a transform restores every mode") {
  const Tensor w = variable(3.0);
  const auto fragile = [&](const Tensor& x) -> Tensor {
    const extend::Scope scope("left behind");
    const Tensor noisy = w * x + rand({});
    const NoGrad guard;
    throw std::domain_error("half-way");
  };
  const Tensor x = ones({2}, f64);
  CHECK_THROWS_AS(compile(fragile)(x), std::domain_error);
  CHECK_THROWS_AS(jvp(fragile, x, x), std::domain_error);
  CHECK_THROWS_AS(checkpoint(fragile)(x), std::domain_error);
  CHECK_THROWS_AS(compile(vmap(grad(fragile)))(x), std::domain_error);

  const Tensor y = w * w;
  y.backward();
  CHECK(w.grad().item() == 6);
  CHECK_FALSE(contains(to_dot(y), {"left behind"}));
  CHECK_ERROR(eye(-2), "eye: ", this_line());
  manual_seed(1);
  const Tensor draw = rand({4});
  manual_seed(1);
  CHECK(equal(rand({4}), draw));
}

TEST_CASE("a backward rule can run a sweep of its own, through nodes of the outer one") {
  const Tensor x = variable(3.0);
  const Tensor h = x * x;
  const auto stands_for_h = custom_op(
      "stands_for_h", [&](const Tensor& /*input*/) { return detach(h); },
      [&](const Tensor& upstream, const Tensor& /*output*/, const Tensor& /*input*/) {
        return upstream * grad(h, x);
      });
  (h + 10 * stands_for_h(x) + h).backward({.retain = true});
  CHECK(equal(x.grad(), {12 * 6}));
}

}  // namespace
}  // namespace gradus::test
