// What a compiled function promises its caller: no stale state, and nothing half done.
#include <gradus/extend.hpp>
#include <thread>

#include "support/check.hpp"
#include "support/source_line.hpp"

namespace gradus::test {
namespace {

TEST_CASE("a compiled function records once for each form of its arguments") {
  int recordings = 0;
  const auto f = [&](const Tensor& x, const Tensor& scale, int power) {
    ++recordings;
    return std::pair(pow(x, power) * scale, std::vector{x, sum(x)});
  };
  const auto fast = compile(f, {.recheck_every = 0});
  for (const double scale : {1.0, 2.0, 3.0})
    CHECK(equal(fast(tensor({1, 2}), scale, 2).first, tensor({scale, 4 * scale})));
  CHECK(recordings == 1);
  CHECK(equal(fast(tensor({1, 2}), 1.0, 3).first, {1, 8}));
  CHECK(equal(fast(tensor({1, 2, 3}), 1.0, 2).second[1], {6}));
  CHECK(equal(fast(tensor({3}, f64), 0.1, 1).first, tensor({3 * 0.1}, f64)));
  CHECK(equal(fast(select(tensor({{1, 5}, {2, 5}}), 1, 0), 1.0, 2).second[0], {1, 2}));
  CHECK(recordings == 4);
}

TEST_CASE("a number and a scalar tensor have their own plans, and so has each default dtype") {
  const auto scaled =
      compile([](const Tensor& x, const Tensor& by) { return x * by; }, {.recheck_every = 0});
  CHECK(scaled(ones({2}, f32), 2.0).dtype() == f32);
  CHECK(scaled(ones({2}, f32), tensor(2, f64)).dtype() == f64);

  const auto halved = compile([](const Tensor& x) { return x / 2; }, {.recheck_every = 0});
  CHECK(halved(arange(3)).dtype() == f32);
  set_default_dtype(f64);
  const Tensor wide = halved(arange(3));
  set_default_dtype(f32);
  CHECK(wide.dtype() == f64);
}

TEST_CASE("a write in place makes an older graph stale, as any write does") {
  const Tensor w = variable(ones({300}));
  const auto fast = compile([&] { w.assign(w * 2); }, {.recheck_every = 0});
  for (int i = 0; i < 3; ++i) {
    const Tensor stale = sum(w * w);
    fast();
    CHECK_ERROR(stale.backward(), "written");
  }
}

TEST_CASE("eager and compiled steps mix, and what the caller holds keeps its value") {
  const Tensor w = variable(full({300}, 1));
  const auto step = [&](const Tensor& x) {
    w.zero_grad();
    sum(w * x).backward();
    w.assign(w - w.grad());
  };
  const auto fast = compile(step);
  std::vector<Tensor> weights, gradients;
  for (int i = 1; i <= 9; ++i) {
    i % 3 == 0 ? step(full({300}, i)) : fast(full({300}, i));
    if (i % 2 == 0) continue;
    weights.push_back(slice(detach(w), 0, 0, 2));
    gradients.push_back(w.grad());
  }
  CHECK(equal(select(stack(weights), 1, 0), {0, -5, -14, -27, -44}));
  CHECK(equal(select(stack(gradients), 1, 0), {1, 3, 5, 7, 9}));
  const Tensor stale = sum(w * w);
  fast(ones({300}));
  CHECK_ERROR(stale.backward(), "written");
}

TEST_CASE("gradients, frozen variables, flags and NoGrad each guard a plan") {
  const Tensor a = variable(2.0);
  const Tensor b = variable(3.0);
  const extend::Flag doubled;
  const auto fast = compile(
      [&] {
        const Tensor y = doubled.get() ? 2 * a * b : a * b;
        if (y.requires_grad()) y.backward();
      },
      {.recheck_every = 0});
  for (int i = 0; i < 3; ++i) fast();
  CHECK(equal(stack({a.grad(), b.grad()}), {9, 6}));
  b.requires_grad(false);
  fast();
  doubled.set(true);
  fast();
  a.zero_grad();
  fast();
  {
    const NoGrad guard;
    fast();
  }
  CHECK(equal(stack({a.grad(), b.grad()}), {6, 6}));
}

TEST_CASE("a variable as an argument is written and gets its gradient, whichever it is") {
  const auto fast = compile([](const Tensor& v, const Tensor& w) {
    (v * w).backward();
    v.assign(v + 1);
  });
  const Tensor a = variable(2.0);
  const Tensor b = variable(5.0);
  const Tensor c = variable(7.0);
  fast(a, b);
  a.zero_grad();
  b.zero_grad();
  fast(b, a);
  fast(c, c);
  CHECK(equal(stack({a, b, c, a.grad(), b.grad(), c.grad()}), {3, 6, 8, 5, 3, 14}));
}

TEST_CASE("a changed capture is an error before any write, which names the line") {
  double scale = 1;
  const Tensor total = extend::buffer(Tensor(0.0));
  const auto add = [&](const Tensor& x) { total.assign(total + scale * x); };
  const std::string line = line_above();
  const auto fast = compile(add, {.recheck_every = 1});
  fast(Tensor(1.0));
  fast(Tensor(1.0));
  scale = 10;
  CHECK_ERROR(fast(Tensor(1.0)), line, "as an argument");
  CHECK(equal(total, {2}));

  Tensor captured = ones({2});
  const auto by_default = compile([&](const Tensor& x) { return x + captured; });
  by_default(ones({2}));
  captured = zeros({2});
  CHECK_ERROR(by_default(ones({2})), "captures");
}

TEST_CASE("a bad label in a replay is reported as eager code would, and nothing is written") {
  const Tensor count = extend::buffer(zeros({300}));
  const Tensor w = variable(zeros({300, 300}));
  const auto fast = compile(
      [&](const Tensor& x, const Tensor& labels) {
        count.assign(count + 1);
        sum(extend::softmax_cross_entropy(matmul(x, w), labels, -100)).backward();
      },
      {.recheck_every = 0});
  const std::string line = this_line(3);
  const Tensor labels = zeros({64}, i64);
  fast(ones({64, 300}), labels);
  fast(ones({64, 300}), labels);
  const Tensor before = w.grad() * 1;
  CHECK_ERROR(fast(ones({64, 300}), select_scatter(labels, 300, 0, 50)), "row 50", "300", line);
  CHECK(equal(count, full({300}, 2)));
  CHECK(equal(w.grad(), before));
}

TEST_CASE("a bad index after the sweep leaves the gradient of the call before") {
  const Tensor w = variable(ones({300}));
  const auto fast = compile(
      [&](const Tensor& x, const Tensor& positions) {
        w.zero_grad();
        sum(w * x).backward();
        return index_select(x, 0, positions);
      },
      {.recheck_every = 0});
  for (int i = 1; i <= 3; ++i) fast(full({300}, i), zeros({1}, i64));
  CHECK_ERROR(fast(full({300}, 4), full({1}, 300, i64)), "index 300");
  CHECK(equal(w.grad(), full({300}, 3)));
}

TEST_CASE("reading a value while recording is an error, after which all is as it was") {
  const auto branchy = compile([](const Tensor& x) { return x.item() > 0 ? x : -x; });
  const std::string line = line_above();
  CHECK_ERROR(branchy(ones({})), line, "where");
  CHECK(ones({}).item() == 1);
  CHECK_ERROR(branchy.plan(), "no plan");
}

TEST_CASE("compiled random draws are those of eager code") {
  const auto noisy = [](const Tensor& x) {
    const Tensor unused = rand({2});
    return x + randn({3}) + randn({3});
  };
  const auto fast = compile(noisy);
  const auto draws = [](const auto& f) {
    manual_seed(4);
    std::vector<Tensor> all;
    for (int i = 0; i < 5; ++i) all.push_back(f(zeros({3})));
    return stack(all);
  };
  CHECK(equal(draws(fast), draws(noisy)));
}

TEST_CASE("compile takes transforms, custom ops and compiled functions, and they take it") {
  const auto raw_double = [](const Tensor& t) {
    return from_span(t.to_vector<double>(), t.shape()) * 2;
  };
  const auto opaque = custom_op(
      "double", raw_double,
      [=](const Tensor& upstream, const Tensor&, const Tensor&) { return raw_double(upstream); });
  const auto energy = [](const Tensor& v) { return sum(sin(v) * v[0]); };
  const auto inner = compile(energy);
  const auto f = [&](const Tensor& x) {
    const auto through = [&](const Tensor& v) { return sum(square(opaque(v))); };
    return std::tuple(vmap(hessian(inner))(x), jvp(checkpoint(energy), x, x).second,
                      vmap(grad(through))(x));
  };
  const auto fast = compile(f);
  for (int i = 0; i < 3; ++i) {
    const Tensor x = randn({4, 3}, f64);
    const auto [curvature, slope, opaque_slope] = fast(x);
    CHECK(near(curvature, vmap(hessian(energy))(x)));
    CHECK(near(slope, jvp(energy, x, x).second));
    CHECK(near(opaque_slope, 8 * x));
    CHECK(near(grad(inner)(x), grad(energy)(x)));
  }
}

TEST_CASE("a sweep that leaves a compiled function, or meets a hook, runs as it would eagerly") {
  const Tensor w = variable(2.0);
  const auto fast = compile([](const Tensor& h) { (h * h).backward(); });
  for (int i = 0; i < 3; ++i) fast(3 * w);
  CHECK(equal(w.grad(), {108}));
  int calls = 0;
  register_hook(w, [&](const Tensor& /*gradient*/) { ++calls; });
  for (int i = 0; i < 3; ++i) fast(w);
  CHECK(calls == 3);
}

TEST_CASE("a compiled function reads the user's memory anew at each call") {
  std::vector<float> memory{1, 2, 3};
  const Tensor borrowed = from_blob(memory.data(), {3});
  const auto fast = compile([&](const Tensor& x) { return x * (borrowed + 1); });
  for (float i = 0; i < 5; ++i) {
    memory[0] = i;
    CHECK(equal(fast(borrowed), {i * (i + 1), 6, 12}));
  }
}

TEST_CASE("threads may call one compiled function at once", "[threads]") {
  const Tensor w = variable(randn({40, 40}));
  const auto f = [&](const Tensor& x) { return tanh(matmul(x, w)); };
  const auto fast = compile(f);
  std::array<Outcome, 4> outcomes;
  std::vector<std::jthread> threads;
  for (Outcome& outcome : outcomes) {
    threads.emplace_back([&] {
      const NoGrad guard;
      for (int i = 0; i < 200 && outcome; ++i) {
        const Tensor x = randn({1 + i % 3, 40});
        outcome = equal(fast(x), f(x));
      }
    });
  }
  threads.clear();
  for (const Outcome& outcome : outcomes) CHECK(outcome);
}

TEST_CASE("a long scalar program is one kernel, and a plan can be shown") {
  const auto fast = compile([](const Tensor& start) {
    const Tensor a = variable(start);
    Tensor y = a;
    for (int i = 0; i < 5000; ++i) y = y * a + 0.25;
    y.backward();
    return a.grad();
  });
  CHECK(near(fast(Tensor(0.5)), {1}));
  fast.set_profiling(true);
  CHECK(near(fast(Tensor(0.75)), {4}));  // of 0.25 / (1 - a)
  CHECK(contains(fast.plan(), {"in 1 kernels", "fused(mul add", "arena"}));
  CHECK(contains(fast.profile(), {" us "}));
  CHECK(contains(fast.plan_dot(), {"digraph", "fused("}));
}

}  // namespace
}  // namespace gradus::test
