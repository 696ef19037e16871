// Functions that a naive recording would get silently wrong, against the same function run eagerly.
#include <gradus/extend.hpp>
#include <thread>

#include "support/check.hpp"

namespace gradus::test {
namespace {

// `scenario(wrap)` builds its function, passes it through `wrap`, and returns what came of it.
template <class Scenario>
Outcome same_both_ways(const Scenario& scenario) {
  return near(scenario([](auto f) { return compile(f, {.recheck_every = 0}); }),
              scenario([](auto f) { return f; }));
}

Tensor five_calls(const std::function<Tensor(int)>& call) {
  std::vector<Tensor> results;
  for (int i = 1; i <= 5; ++i) results.push_back(detach(call(i)));
  return stack(results);
}

TEST_CASE("a compiled function that updates a buffer can still be differentiated") {
  CHECK(same_both_ways([](auto wrap) {
    const Tensor count = extend::buffer(Tensor(0.0));
    const Tensor w = variable(3.0);
    const auto f = wrap([&](const Tensor& x) {
      count.assign(count + 1);
      return x * x * w;
    });
    return five_calls([&](int i) { return stack({grad(f)(i), grad(f(Tensor(i)), w), count}); });
  }));
}

TEST_CASE("a compiled function sees the paths through a tracked argument") {
  CHECK(same_both_ways([](auto wrap) {
    const Tensor w = variable(3.0);
    const auto f = wrap([&](Tensor h) {
      h += 1;
      return grad(h * w, w, {.create_graph = false});
    });
    return five_calls([&](int i) { return f(w * w * i); });
  }));
}

TEST_CASE("a compiled function may sweep a graph that was built outside it") {
  const Tensor w = variable(3.0);
  const Tensor loss = w * w;
  compile([&] { loss.backward(); })();
  CHECK(equal(w.grad(), {6}));
}

TEST_CASE("freezing inside a compiled function counts, and lasts") {
  CHECK(same_both_ways([](auto wrap) {
    const Tensor w = variable(3.0);
    const auto f = wrap([&] {
      if (w.requires_grad()) w.assign(w * 2);
      w.requires_grad(!w.requires_grad());
    });
    return five_calls([&](int /*i*/) {
      f();
      return w + w.requires_grad();
    });
  }));
}

TEST_CASE("a custom op that reads raw values gets each row, and each capture, as it is now") {
  const auto pass = [](const Tensor& upstream, const Tensor&, const Tensor&) { return upstream; };
  const auto scale = custom_op(
      "scale", [](const Tensor& a, const Tensor& k) { return a * k.item(); },
      [](const Tensor& upstream, const Tensor&, const Tensor&, const Tensor& k) {
        return std::pair(upstream * k, Tensor());
      });
  const auto rows = [&](const Tensor& k) {
    return vmap([&](const Tensor& r) { return scale(r, k); })(tensor({1, 2}));
  };
  CHECK(equal(vmap(rows)(tensor({10, 100})), {10, 20, 100, 200}));
  CHECK(same_both_ways([&](auto wrap) {
    const auto f = wrap(rows);
    const auto g = wrap([&](const Tensor& x) {
      return custom_op("captures", [m = sum(x)](const Tensor& a) { return a * m.item(); }, pass)(x);
    });
    return five_calls([&](int i) { return f(full({}, i)) + g(full({2}, i)); });
  }));
}

TEST_CASE("a seed or a hook that is set inside a compiled function takes effect") {
  CHECK(same_both_ways([](auto wrap) {
    const Tensor w = variable(3.0);
    const auto seeded = wrap([] {
      manual_seed(1);
      return rand({}, f64);
    });
    const auto hooked = wrap([&] {
      const HookHandle hook =
          register_hook(w, [](const Tensor& gradient) { return gradient * 10; });
      (w * w).backward();
      hook.remove();
      return w.grad();
    });
    return five_calls([&](int /*i*/) { return seeded() + hooked(); });
  }));
}

TEST_CASE("a number as an argument keeps its precision, and widens nothing") {
  for (const DType dtype : {f32, f64}) {
    CHECK(same_both_ways([&](auto wrap) {
      const Tensor w = full({2}, 3, dtype);
      const auto f =
          wrap([&](auto rate, auto count) { return w * (1 - rate) / count + (rate < 0.25); });
      return five_calls([&](int i) { return f(0.1 * i, i); });
    }));
  }
}

TEST_CASE(
    "a compiled function may borrow memory, ask for a dtype, and leave the sweep to its caller") {
  CHECK(same_both_ways([](auto wrap) {
    const Tensor w = variable(ones({}));
    const auto borrowing = wrap([](const Tensor& x) {
      const std::vector<double> local(100, 2);
      return sum(x * from_blob(local.data(), {100}));
    });
    const auto converting = wrap([&](const Tensor& x) { return x.to(w.dtype()); });
    const auto forward = wrap([&](const Tensor& x) {
      w.zero_grad();
      return w * x;
    });
    return five_calls([&](int i) {
      if (i == 3) extend::convert_in_place(w, f64);
      forward(Tensor(i)).backward();
      return stack({borrowing(Tensor(i)), converting(Tensor(0.1)), w.grad()});
    });
  }));
}

TEST_CASE("threads that sweep through a compiled function lose no gradient", "[threads]") {
  const Tensor w = variable(zeros({2000}));
  const auto sweep = [&] { sum(3 * w).backward(); };
  const auto fast = compile(sweep);
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      for (int i = 0; i < 1000; ++i) thread == 0 ? sweep() : fast();
    });
  }
  threads.clear();
  CHECK(equal(w.grad(), full({2000}, 12'000)));
}

}  // namespace
}  // namespace gradus::test
