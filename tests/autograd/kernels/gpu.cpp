// What is particular to the GPU. The op table and the random programs run there too.
// The cases tagged [.gpu] are hidden, and tests/cuda runs them where there is a card.
#include <gradus/extend.hpp>
#include <thread>

#include "support/check.hpp"

namespace gradus::test {
namespace {

TEST_CASE(
    "a GPU either takes a tensor or says why it cannot, and a variable then stays as it was") {
  const Tensor w = variable(tensor({1, 2}));
  CHECK(w.to(cpu).device() == cpu);
  CHECK(is_available(cpu));
  if (is_available(cuda)) {
    CHECK(equal(w.to(cuda), {1, 2}));
  } else {
    CHECK_ERROR(w.to(cuda), "to: cannot use cuda");
    CHECK_ERROR(extend::convert_in_place(w, cuda), "cannot use cuda");
    CHECK(equal(w, {1, 2}));
  }
}

TEST_CASE("the factories that follow a tensor take its shape, dtype and random stream") {
  const Tensor t = zeros({2, 3}, f64);
  CHECK(equal(full_like(t, 2.5), full({2, 3}, 2.5, f64)));
  CHECK(equal(ones_like(t) + zeros_like(t), ones({2, 3}, f64)));
  CHECK(equal(new_zeros(t, {4}), zeros({4}, f64)));
  manual_seed(3);
  const Tensor want = rand({2, 3}, f64) + 10 * randn({2, 3}, f64);
  manual_seed(3);
  CHECK(equal(rand_like(t) + 10 * randn_like(t), want));
  CHECK_ERROR(rand_like(arange(3)), "rand_like", "i64");
}

TEST_CASE("tensors and gradients cross between the devices", "[.gpu]") {
  const Tensor w = variable(tensor({{1, 2}, {3, 4}}));
  const Tensor scale = variable(tensor(3));
  const Tensor y = sum(square(transpose(w).to(cuda)) * scale);
  CHECK(y.device() == cuda);
  CHECK(y.item() == 90);
  y.backward();
  CHECK(w.grad().device() == cpu);
  CHECK(equal(w.grad(), {6, 12, 18, 24}));
  CHECK(equal(scale.grad(), {30}));
  CHECK(to_string(w.to(cuda)) == to_string(w));
  CHECK(zeros({0, 3}).to(cuda).to(cpu).shape() == Shape{0, 3});

  extend::convert_in_place(w, cuda);
  w.assign(tensor({{5, 6}, {7, 8}}));
  CHECK((w.device() == cuda && w.grad().device() == cuda));
  CHECK(equal(w + w.grad(), {11, 18, 25, 32}));

  const auto hook = register_hook(w, [](const Tensor& gradient) { return gradient.to(cpu); });
  w.zero_grad();
  sum(w).backward();
  CHECK(w.grad().device() == cuda);
}

TEST_CASE("what the GPU cannot do is an error that names the cause", "[.gpu]") {
  const Tensor x = ones({2, 2}).to(cuda);
  CHECK_ERROR(x + ones({2}), "add", "[2, 2] is on cuda", "[2] is on the cpu", "to(cuda)");
  CHECK_ERROR(matmul(ones({2, 2}), x), "matmul", "on the cpu");
  CHECK_ERROR(as_span<float>(x), "on cuda", "to(cpu)");
  CHECK_ERROR(linalg::inv(x), "inv", "no kernel for cuda");
  CHECK_ERROR(index_select(x, 0, tensor({1, 0, 5, -1}, i64).to(cuda)), "index 5, at position 2");
  CHECK_ERROR(new_zeros(x, {1 << 20, 1 << 19}), "out of memory on cuda", "2097152 MiB");
  CHECK(sum(x).item() == 4);
}

TEST_CASE("the GPU draws the numbers that the CPU does", "[.gpu]") {
  const auto draw = [](const Tensor& like) { return stack({rand_like(like), randn_like(like)}); };
  const auto fast = compile(draw);
  for (const DType dtype : {f32, f64}) {
    for (std::uint64_t seed = 0; seed < 3; ++seed) {
      const Tensor like = zeros({1001}, dtype);
      manual_seed(seed);
      const Tensor want = draw(like);
      manual_seed(seed);
      const Tensor got = seed == 0 ? draw(like.to(cuda)) : fast(like.to(cuda));
      CHECK(equal(got[0], want[0]));
      CHECK(near(got[1], want[1], dtype == f32 ? 1e-6 : 1e-14));
    }
  }
}

TEST_CASE("long lines on the GPU give what they do on the CPU, and the same bits twice", "[.gpu]") {
  manual_seed(0);
  const Tensor values = round(30 * randn({70'001, 3}, f64)) / 7;
  const Tensor places = randint(50, {70'001});
  const auto all = [](const Tensor& x, const Tensor& rows) {
    return std::vector{argsort(x, 0, true), cumsum(x, 0), argmax(x), sum(x, 0),
                       index_add(new_zeros(x, {50, 3}), 0, rows, x)};
  };
  const auto want = all(values, places);
  const auto eager = all(values.to(cuda), places.to(cuda));
  const auto again = all(values.to(cuda), places.to(cuda));
  const auto compiled = compile(all)(values.to(cuda), places.to(cuda));
  for (std::size_t i = 0; i < want.size(); ++i) {
    CAPTURE(i);
    CHECK(near(eager[i], want[i], 1e-9));
    CHECK(near(compiled[i], want[i], 1e-9));
    CHECK(equal(eager[i], again[i]));
  }
}

TEST_CASE("positions beyond 32 bits reach the right elements on the GPU", "[.gpu]") {
  constexpr int side = 70'000;
  const Tensor places = reshape(arange(side), {side, 1}).to(cuda);
  CHECK(equal(gather(expand(arange(side).to(cuda), {side, side}), 1, places), places));
}

TEST_CASE("products of any small shape and layout are right in a script", "[.gpu]") {
  manual_seed(0);
  std::vector<Tensor> factors;
  const std::array<std::array<int, 3>, 8> sizes{{{32, 1, 256},
                                                 {1, 32, 256},
                                                 {100, 70, 131},
                                                 {256, 784, 128},
                                                 {5, 3, 2},
                                                 {10, 128, 33},
                                                 {300, 10, 1000},
                                                 {64, 8, 1}}};
  for (const auto& [m, n, k] : sizes) factors.insert(factors.end(), {randn({m, k}), randn({k, n})});
  const auto products = [](const std::vector<Tensor>& all) {
    const auto turned = [](const Tensor& t) { return transpose(contiguous(transpose(t))); };
    std::vector<Tensor> results;
    for (std::size_t i = 0; i < all.size(); i += 2) {
      results.insert(results.end(), {matmul(all[i], all[i + 1]), matmul(turned(all[i]), all[i + 1]),
                                     matmul(all[i], turned(all[i + 1]))});
    }
    return results;
  };
  for (const DType dtype : {f32, f64}) {
    const auto on = [&](Device device, DType type) {
      std::vector<Tensor> moved = factors;
      for (Tensor& t : moved) t = t.to(type).to(device);
      return moved;
    };
    const auto want = products(on(cpu, f64));
    const auto got = compile(products)(on(cuda, dtype));
    for (std::size_t i = 0; i < want.size(); ++i) {
      CAPTURE(dtype, i);
      CHECK(near(got[i], want[i].to_vector<double>(), dtype == f32 ? 1e-4 : 1e-12));
    }
  }
}

TEST_CASE("convolutions that go to cuDNN, and their gradients, are those of the CPU", "[.gpu]") {
  manual_seed(0);
  const ConvOptions options =
      GENERATE(ConvOptions{.padding = 1},
               ConvOptions{.stride = {2, 1}, .padding = 2, .dilation = 2, .groups = 2});
  const Tensor images = randn({17, 48, 29, 30}, f64),
               filters = randn({64, 48 / options.groups.value, 3, 3}, f64) / 20;
  const auto all = [&](const Tensor& x0, const Tensor& w0) {
    const Tensor x = variable(x0), w = variable(w0), y = conv2d(x, w, {}, options);
    mean(square(y)).backward();
    return std::vector{detach(y), x.grad(), w.grad()};
  };
  const auto want = all(images, filters);
  const auto fast = compile(all);
  for (const DType dtype : {f32, f64}) {
    const Tensor x = images.to(dtype).to(cuda), w = filters.to(dtype).to(cuda);
    for (const auto& got : {all(x, w), fast(x, w), fast(x + 0, w)}) {
      for (std::size_t i = 0; i < want.size(); ++i) {
        CAPTURE(dtype, i);
        CHECK((norm(got[i].to(cpu) - want[i]) / norm(want[i])).item() <
              (dtype == f32 ? 1e-5 : 1e-13));
      }
    }
  }
}

TEST_CASE("products are true f32 until TF32 is allowed", "[.gpu]") {
  manual_seed(0);
  const Tensor a = randn({512, 512}).to(cuda);
  const Tensor exact = matmul(a.to(f64), a.to(f64));
  const auto product = compile([](const Tensor& x) { return matmul(x, x); });
  const auto error = [&] { return (norm(product(a) - exact) / norm(exact)).item(); };
  CHECK(error() < 1e-6);
  allow_tf32(true);
  const double rounded = error();
  allow_tf32(false);
  CHECK((rounded > 1e-5 && rounded < 1e-3));
}

TEST_CASE("a compiled step on the GPU writes nothing if a label is bad, and then goes on",
          "[.gpu]") {
  // A product of the script's own, one by cuBLAS, and one that makes the script a long one.
  const auto [rows, columns] =
      GENERATE(std::pair{32, 8}, std::pair{32, 2048}, std::pair{4096, 4096});
  const int width = columns;
  manual_seed(0);
  const Tensor w = variable(randn({width, width}).to(cuda) / 50);
  const Tensor calls = extend::buffer(tensor(0));
  const Tensor x = randn({rows, width}).to(cuda);
  const Tensor labels = randint(width, {rows}).to(cuda);
  const auto step = compile(
      [&](const Tensor& wanted) {
        w.zero_grad();
        const Tensor loss = mean(extend::softmax_cross_entropy(matmul(x, w), wanted, -100));
        loss.backward();
        w.assign(w - 0.01 * w.grad());
        calls.assign(calls + 1);
        return detach(loss);
      },
      {.recheck_every = 0});
  double loss = 0;
  for (int i = 0; i < 4; ++i) loss = step(labels).item();
  const Tensor weights = w.to(cpu), gradient = w.grad().to(cpu);
  CHECK_ERROR(step(select_scatter(labels, width, 0, 7)), "row 7 has the label");
  CHECK(equal(w, weights));
  CHECK(equal(w.grad(), gradient));
  CHECK(calls.item() == 4);
  CHECK(step(labels).item() < loss);
  CHECK_FALSE(equal(w, weights));
}

TEST_CASE("a graph follows its arguments, and leaves earlier results and copies alone", "[.gpu]") {
  const Tensor a = extend::buffer(ones({300, 40}).to(cuda));
  const Tensor b = extend::buffer(zeros({300, 40}).to(cuda));
  const auto step = compile(
      [&](const Tensor& on_cpu, const Tensor& on_gpu, auto number) {
        const Tensor old = detach(a);
        a.assign(b + (2 * on_cpu).to(cuda) + on_gpu * number);
        b.assign(old);
        return max(a);
      },
      {.recheck_every = 0});
  const Tensor rows = arange(6 * 40, f32).to(cuda);
  std::vector<Tensor> results, copies;
  for (int i = 0; i < 6; ++i) {
    results.push_back(step(full({300, 1}, i), slice(rows, 0, 40 * i, 40 * i + 40), 0.5 * i));
    if (i % 3 == 0) copies.push_back(detach(a));
  }
  CHECK(contains(step.plan(), {"on cuda"}));
  // Each is the one before last, plus 2 i + (40 i + 39) i / 2.
  CHECK(equal(stack(results), {0, 42.5, 123, 287, 529, 894.5}));
  CHECK(equal(stack({max(copies[0]), max(copies[1])}), {0, 287}));
}

TEST_CASE("a function that waits for the GPU half-way simply runs", "[.gpu]") {
  const auto f = compile([](const Tensor& x) { return (x * 2).to(cpu) + 1; });
  for (int i = 0; i < 3; ++i) CHECK(equal(f(full({2}, i).to(cuda)), {2. * i + 1, 2. * i + 1}));
}

TEST_CASE("threads share the GPU, eagerly and through one compiled function", "[.gpu]") {
  const Tensor w = ones({64, 64}).to(cuda);
  const auto f = [&](const Tensor& x) { return sum(matmul(x, w)); };
  const auto fast = compile(f);
  std::array<double, 4> totals{};
  {
    std::vector<std::jthread> threads;
    for (double& total : totals) {
      threads.emplace_back([&, value = threads.size()] {
        for (int i = 0; i < 50; ++i) {
          const Tensor x = full({2, 64}, value).to(cuda);
          total += (f(x) + fast(x)).item();
        }
      });
    }
  }
  for (std::size_t i = 0; i < totals.size(); ++i)
    CHECK(totals[i] == 100.0 * 2 * 64 * 64 * static_cast<double>(i));
}

TEST_CASE("gradcheck, the transforms and explain take tensors on the GPU", "[.gpu]") {
  manual_seed(0);
  const Tensor x = randn({3}, f64);
  const auto f = [](const Tensor& t) { return sum(sin(t) * cumsum(t, 0)); };
  CHECK(gradcheck(f, x.to(cuda)).ok());
  CHECK(gradgradcheck([](const Tensor& t) { return sin(t); }, x.to(cuda)).ok());
  CHECK(near(hessian(f)(x.to(cuda)), hessian(f)(x)));
  CHECK(near(grad(checkpoint(f))(x.to(cuda)), grad(f)(x)));
  CHECK(explain(f(variable(x.to(cuda)))).steps.size() == explain(f(variable(x))).steps.size());
}

}  // namespace
}  // namespace gradus::test
