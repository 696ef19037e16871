// vmap against a loop over rows, and checkpoint against the plain function.
#include <gradus/extend.hpp>

#include "support/check.hpp"

namespace gradus::test {
namespace {

template <class F>
Tensor by_rows(const F& f, const Tensor& x) {
  std::vector<Tensor> rows;
  for (int row = 0; row < x.shape()[0]; ++row) rows.push_back(f(x[row]));
  return stack(rows);
}

TEST_CASE("vmap runs its function once, and nests") {
  int calls = 0;
  const Tensor a = randn({3, 4}, f64);
  const Tensor b = randn({5, 4}, f64);
  const auto distances = [&](const Tensor& p) {
    return vmap([&](const Tensor& q) {
      ++calls;
      return norm(p - q);
    })(b);
  };
  CHECK(near(vmap(distances)(a), norm(unsqueeze(a, 1) - b, 2)));
  CHECK(calls == 1);
}

TEST_CASE("vmap maps the axes that it is told to") {
  const Tensor w = randn({4}, f64);
  const Tensor x = randn({4, 3}, f64);
  const auto scaled = [](const Tensor& a, const Tensor& b, double by) { return a * b * by; };
  CHECK(near(vmap(scaled, {.in_dims = {std::nullopt, 1, std::nullopt}, .out_dims = 1})(w, x, 2.0),
             unsqueeze(w, 1) * x * 2));
  CHECK(near(vmap([&](const Tensor& /*row*/) { return w; })(x), expand(w, {4, 4})));
  CHECK(vmap([](const Tensor& row) { return sum(row); })(ones({0, 3})).shape() == Shape{0});
}

TEST_CASE("per-sample gradients of captured parameters are those of a loop") {
  const Tensor weight = variable(randn({3, 4}, f64));
  const Tensor bias = variable(randn({3}, f64));
  const Tensor x = randn({6, 1, 4}, f64);
  const Tensor labels = randint(3, {6, 1});
  const GradOptions options{.create_graph = GENERATE(false, true)};
  const auto gradients = [&](const Tensor& row, const Tensor& label) {
    const Tensor logits = tanh(extend::linear(row, weight, bias));
    return grad(sum(extend::softmax_cross_entropy(logits, label, -100)), {weight, bias}, options);
  };
  const std::vector<Tensor> all = vmap(gradients)(x, labels);
  CHECK(all[0].requires_grad() == options.create_graph);
  for (int row = 0; row < 6; ++row) {
    const std::vector<Tensor> one = gradients(x[row], labels[row]);
    CHECK(near(all[0][row], one[0]));
    CHECK(near(all[1][row], one[1]));
  }
}

TEST_CASE("vmap nests with the derivatives in any order") {
  const Tensor w = variable(randn({3, 3}, f64));
  const Tensor x = randn({4, 3}, f64);
  const auto f = [&](const Tensor& v) { return logsumexp(matmul(w, v) * v[1]); };
  CHECK(near(vmap(hessian(f))(x), by_rows(hessian(f), x)));
  CHECK(near(grad([&](const Tensor& all) { return sum(vmap(f)(all)); })(x), by_rows(grad(f), x)));
  const auto along = [&](const Tensor& v) { return jvp(f, v, v).second; };
  CHECK(near(vmap(along)(x), by_rows(along, x)));
  CHECK(near(jvp(vmap(f), x, x).second, by_rows(along, x)));
  CHECK(gradcheck([&] { return vmap(grad(f))(x); }, {w}).ok());
}

TEST_CASE("random draws differ from row to row") {
  const Tensor draws = vmap([](const Tensor& row) { return row + randn({8}); })(zeros({3, 8}));
  CHECK(all(draws[0] != draws[1]));
  const Tensor orders = vmap([](const Tensor& /*row*/) { return randperm(20); })(zeros({2}));
  CHECK(equal(sort(orders).values, expand(arange(20), {2, 20})));
  CHECK(any(orders[0] != orders[1]));
}

TEST_CASE("under vmap, reading a row and writing a variable are errors") {
  const Tensor w = variable(1.0);
  const Tensor x = ones({3});
  CHECK_ERROR(vmap([](const Tensor& v) { return v > 0 ? v : -v; })(x), "vmap", "where");
  const auto writes = [&](const Tensor& v) {
    w.assign(v);
    return v;
  };
  CHECK_ERROR(vmap(writes)(x), "vmap", "written");
  const auto sweeps = [&](const Tensor& v) {
    (w * v).backward();
    return v;
  };
  CHECK_ERROR(vmap(sweeps)(x), "vmap", "grad()");
  CHECK_FALSE(w.has_grad());
  CHECK_ERROR(vmap([](const Tensor& a, const Tensor& b) { return a + b; })(x, ones({4})), "[3]",
              "[4]");
  CHECK_ERROR(vmap([](const Tensor& v) { return matmul(v, v); })(ones({5, 2, 3})), "[2, 3]");
}

TEST_CASE("checkpoint reaches what its function captures, and repeats its draws") {
  const Tensor w = variable(randn({4, 4}, f64));
  const Tensor x = variable(randn({2, 4}, f64));
  const auto gradients = [&](bool checkpointed) {
    manual_seed(3);
    const Tensor scaled = 2 * w;  // captured, and behind it w is captured too
    const auto block = [&](const Tensor& h) {
      return tanh(matmul(h, w) + matmul(h, scaled)) * (rand({2, 4}) < 0.7);
    };
    const auto two = [&](const Tensor& h) { return checkpoint(block)(checkpoint(block)(h)); };
    const Tensor y = sum(square(checkpointed ? checkpoint(two)(x) : block(block(x))));
    const std::vector<Tensor> first = grad(y, {w, x});
    (y + sum(square(first[0]))).backward();
    const std::vector all{first[0], first[1], w.grad(), x.grad(), rand({2})};
    w.zero_grad();
    x.zero_grad();
    return all;
  };
  const std::vector<Tensor> want = gradients(false);
  const std::vector<Tensor> got = gradients(true);
  for (std::size_t i = 0; i < want.size(); ++i) CHECK(near(got[i], want[i], 1e-10));
}

TEST_CASE("checkpoint takes and returns several tensors, and nests with the other transforms") {
  const auto step = [](const Tensor& p, const Tensor& q, double h) {
    return std::tuple(p + h * q, q - h * sin(p), argmax(p));
  };
  const auto energy = [&](const auto& advance) {
    return [=](const Tensor& v) {
      const auto [p, q, position] = advance(v, 2 * v, 0.1);
      return sum(p * q * q) + position;
    };
  };
  const auto plain = energy(step);
  const auto saving = energy(checkpoint(step));
  const Tensor x = randn({3}, f64);
  CHECK(near(saving(x), plain(x)));
  CHECK(near(hessian(saving)(x), hessian(plain)(x)));
  CHECK(near(jvp(saving, x, x).second, jvp(plain, x, x).second));
  CHECK(near(vmap(grad(saving))(stack({x, -x})), vmap(grad(plain))(stack({x, -x}))));
}

TEST_CASE("checkpoint reads a buffer as it was, and its function may add to its argument") {
  const Tensor scale = extend::buffer(Tensor(1.0));
  const Tensor x = variable(0.0);
  const Tensor y = checkpoint([&](Tensor a) {
    scale.assign(scale + 1);
    a += a;
    return a * detach(scale);
  })(x);
  scale.assign(5);
  y.backward();
  CHECK(equal(x.grad(), {4}));
  CHECK(equal(scale, {5}));
}

TEST_CASE("checkpoint writes once, and refuses a function that has changed") {
  const Tensor w = variable(2.0);
  const Tensor count = extend::buffer(Tensor(0.0));
  double scale = 3;
  const auto f = checkpoint([&](const Tensor& x) {
    count.assign(count + 1);
    return scale * x * x;
  });
  f(w).backward();
  CHECK(equal(count, {1}));
  CHECK(equal(w.grad(), {12}));
  const Tensor y = f(w);
  scale = 4;
  CHECK_ERROR(y.backward(), "checkpoint", "captures");
  CHECK(equal(w.grad(), {12}));
}

}  // namespace
}  // namespace gradus::test
