// Tensors on the user's own memory: who reads it, who keeps it, and that nothing writes to it.
#include <algorithm>
#include <memory>

#include "support/check.hpp"

namespace gradus::test {
namespace {

TEST_CASE("from_blob and as_span exchange elements without a copy") {
  std::vector<float> memory{1, 2, 3, 4, 5, 6};
  const Tensor t = from_blob(memory.data(), {2, 3});
  const Tensor row = t[1];
  const Tensor same = contiguous(t);
  CHECK_FALSE(t.requires_grad());
  CHECK(as_span<float>(t).data() == memory.data());
  CHECK(as_span<float>(same).data() == memory.data());
  CHECK(as_span<float>(row).data() == &memory[3]);
  CHECK(as_span<float>(row).size() == 3);
  memory[4] = 50;
  CHECK(equal(row, {4, 50, 6}));
}

TEST_CASE("from_blob follows strides") {
  const std::vector<double> memory{1, 2, 3, 4, 5, 6};
  const Tensor columns = from_blob(memory.data(), {2, 3}, {.strides = {1, 2}});
  CHECK(equal(columns, {1, 3, 5, 2, 4, 6}));
  CHECK(equal(matmul(columns, ones({3}, f64)), {9, 12}));
  CHECK(equal(from_blob(memory.data(), {2, 2}, {.strides = {4, 1}}) + 1, {2, 3, 6, 7}));
  CHECK(equal(sum(from_blob(memory.data(), {4, 3}, {.strides = {1, 1}}), 1), {6, 9, 12, 15}));
  CHECK(equal(from_blob(memory.data(), {2, 2}, {.strides = {0, 5}}), {1, 6, 1, 6}));

  CHECK_FALSE(is_contiguous(columns));
  CHECK_ERROR(as_span<double>(columns), "as_span", "contiguous()");
  const Tensor rows = contiguous(columns);
  CHECK(std::ranges::equal(as_span<double>(rows), std::vector{1.0, 3.0, 5.0, 2.0, 4.0, 6.0}));
}

TEST_CASE("a scalar on the user's memory reads it too") {
  double number = 2;
  const Tensor t = from_blob(&number, {});
  number = 3;
  CHECK(t.item() == 3);
  CHECK(equal(t * t, {9}));
}

TEST_CASE("mistakes with the user's memory are named") {
  const std::vector<float> memory(4);
  const Tensor t = from_blob(memory.data(), {4});
  CHECK_ERROR(as_span<double>(t), "as_span", "f32", "f64");
  CHECK_ERROR(from_blob<float>(nullptr, {2}), "from_blob", "null");
  CHECK(from_blob<float>(nullptr, {0, 2}).numel() == 0);
  CHECK_ERROR(from_blob(memory.data(), {2, 2}, {.strides = {1}}), "from_blob", "2 strides");
  CHECK_ERROR(from_blob(memory.data(), {2}, {.strides = {-1}}), "from_blob", "negative");
  CHECK_ERROR(t.assign(0), "assign");
}

TEST_CASE("an owner lives as long as a view or a graph can read its memory") {
  std::weak_ptr<const void> watcher;
  const auto borrow = [&] {
    const auto memory = std::make_shared<std::vector<double>>(std::vector{1.0, 2.0, 3.0, 4.0});
    watcher = memory;
    return from_blob(memory->data(), {2, 2}, {.owner = memory});
  };
  Tensor view = borrow()[1];
  CHECK_FALSE(watcher.expired());
  CHECK(equal(view, {3, 4}));
  view = Tensor();
  CHECK(watcher.expired());

  const Tensor w = variable(ones({2, 2}, f64));
  Tensor loss = sum(w * borrow());
  CHECK_FALSE(watcher.expired());
  loss.backward();
  loss = Tensor();
  CHECK(watcher.expired());
  CHECK(equal(w.grad(), {1, 2, 3, 4}));
}

TEST_CASE("variables and gradients neither write to the user's memory nor keep reading it") {
  const Shape shape = GENERATE(Shape{}, Shape{3}, Shape{40, 40});
  CAPTURE(shape);
  const std::vector<double> twos(shape.numel(), 2);
  std::vector<double> memory = twos;
  // Each use gets the only handle, which is when an engine is tempted to take the memory over.
  const auto borrow = [&] { return from_blob(memory.data(), shape); };
  const auto fresh = [&] { return variable(zeros(shape, f64)); };
  const std::vector<std::function<Tensor()>> ways_to_keep{
      [&] { return variable(borrow()); },
      [&] {
        const Tensor v = fresh();
        v.assign(borrow());
        return v;
      },
      [&] {
        const Tensor v = fresh();
        v.set_grad(borrow());
        return v.grad();
      },
      [&] {
        const Tensor v = fresh();
        (v + 1).backward(borrow());
        return v.grad();
      },
      [&] {
        const Tensor h = (fresh() + 1).named("h");
        (h + 1).backward(borrow());
        return h.grad();
      },
      [&] {
        const Tensor v = fresh();
        register_hook(v, [&](const Tensor& /*gradient*/) { return borrow(); });
        sum(v).backward();
        return v.grad();
      },
      [&] {
        const Tensor v = fresh();
        sum(v * borrow()).backward();
        return v.grad();
      },
      [&] {
        const Tensor v = fresh();
        return grad(sum(v * borrow()), v, {.create_graph = false});
      }};
  for (std::size_t way = 0; way < ways_to_keep.size(); ++way) {
    CAPTURE(way);
    const Tensor kept = ways_to_keep[way]();
    std::ranges::fill(memory, 7);
    CHECK(equal(kept, twos));
    std::ranges::fill(memory, 2);
  }

  const Tensor v = variable(borrow());
  v.assign(v + 1);
  v.set_grad(borrow());
  for (int sweep = 0; sweep < 2; ++sweep) (v + v + exp(-borrow())).backward(borrow());
  CHECK(equal(v.grad(), full(shape, 10, f64)));
  CHECK(memory == twos);
}

}  // namespace
}  // namespace gradus::test
