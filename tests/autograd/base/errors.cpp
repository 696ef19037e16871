// Every mistake gives a gradus::Error that names the call, the cause and the user's line.
#include <gradus/extend.hpp>
#include <limits>
#include <type_traits>

#include "support/check.hpp"
#include "support/source_line.hpp"

#define CHECK_MISTAKE(expression, ...) CHECK_ERROR(expression, this_line(), __VA_ARGS__)

namespace gradus::test {
namespace {

static_assert(std::is_base_of_v<std::runtime_error, Error>);

constexpr std::int64_t largest_integer = std::numeric_limits<std::int64_t>::max();

TEST_CASE("a shape reads like a list, and refuses what no tensor could have") {
  Shape shape{2, 3};
  shape.push_back(4);
  CHECK(shape == Shape(std::vector<std::int64_t>{2, 3, 4}));
  CHECK(shape.rank() == 3);
  CHECK(shape.numel() == 24);
  CHECK(shape[0] == 2);
  CHECK(shape[-1] == 4);
  CHECK(Shape{}.numel() == 1);
  CHECK(Shape{2} != Shape{2, 0});
  CHECK_MISTAKE(shape[3], "3", "[2, 3, 4]");
  CHECK_MISTAKE(shape[-4], "-4", "[2, 3, 4]");
  CHECK_MISTAKE(Shape({2, -3}).numel(), "-3");
  CHECK_MISTAKE(Shape({1, 1, 1, 1, 1, 1, 1, 1, 1}), "8");
  CHECK_MISTAKE(Shape({1, 1, 1, 1, 1, 1, 1, 1}).push_back(1), "8");
}

TEST_CASE("shapes that do not fit are both named") {
  const Tensor a = ones({2, 3});
  const Tensor b = ones({4, 5});
  CHECK_MISTAKE(a + b, "[2, 3]", "[4, 5]");
  CHECK_MISTAKE(a < b, "[2, 3]", "[4, 5]");
  CHECK_MISTAKE(a * ones({0}), "[2, 3]", "[0]");
  CHECK_MISTAKE(pow(a, b), "pow", "[2, 3]", "[4, 5]");
  CHECK_MISTAKE(clamp(a, 0, b), "clamp", "[2, 3]", "[4, 5]");
  CHECK_MISTAKE(where(a > 0, b, 0), "where", "[2, 3]", "[4, 5]");
  CHECK_MISTAKE(matmul(a, b), "matmul", "[2, 3]", "[4, 5]");
  CHECK_MISTAKE(matmul(a, ones({2})), "matmul", "[2, 3]", "[2]");
  CHECK_MISTAKE(matmul(a, tensor(1)), "matmul", "[2, 3]", "[]");
  CHECK_MISTAKE(matmul(ones({2, 1, 1}), ones({3, 1, 1})), "matmul", "[2, 1, 1]", "[3, 1, 1]");
  CHECK_MISTAKE(cat({a, b}), "cat", "[2, 3]", "[4, 5]");
  CHECK_MISTAKE(cat({a, ones({3})}), "cat", "[2, 3]", "[3]");
  CHECK_MISTAKE(stack({a, b}), "stack", "[2, 3]", "[4, 5]");
  CHECK_MISTAKE(reshape(a, {4, 5}), "reshape", "[2, 3]", "[4, 5]");
  CHECK_MISTAKE(reshape(a, {4, -1}), "reshape", "[2, 3]", "[4, -1]");
  CHECK_MISTAKE(reshape(a, {-1, -1}), "reshape", "[-1, -1]");
  CHECK_MISTAKE(reshape(a, {-2, -3}), "reshape", "[-2, -3]");
  CHECK_MISTAKE(reshape(ones({0}), {0, -1}), "reshape", "[0, -1]");
  CHECK_MISTAKE(variable(a).assign(b), "assign", "[2, 3]", "[4, 5]");
  CHECK_MISTAKE(variable(a).assign(ones({3})), "assign", "[2, 3]", "[3]");
  CHECK_MISTAKE(variable(a).set_grad(b), "set_grad", "[2, 3]", "[4, 5]");
  CHECK_MISTAKE(variable(a).backward(b), "backward", "[2, 3]", "[4, 5]");
  CHECK_MISTAKE(extend::linear(a, b), "linear", "[2, 3]", "[4, 5]");
  CHECK_MISTAKE(extend::linear(a, a, ones({7})), "linear", "[2, 3]", "[7]");
  CHECK_MISTAKE(from_span(std::vector{1.0}, {2, 3}), "from_span", "1", "[2, 3]");
}

TEST_CASE("what needs one element, or at least one tensor, says so") {
  const Tensor w = variable(ones({2, 3}));
  CHECK_MISTAKE(w.item(), "item", "[2, 3]");
  CHECK_MISTAKE(ones({0}).item(), "item", "[0]");
  CHECK_MISTAKE(w.backward(), "backward", "[2, 3]");
  CHECK_MISTAKE(grad(w * w, w), "grad", "[2, 3]");
  CHECK_ERROR(static_cast<bool>(w > 0), "[2, 3]");
  CHECK_MISTAKE(cat({}), "cat");
  CHECK_MISTAKE(stack({}), "stack");
}

TEST_CASE("an axis or a position out of range is named with the shape") {
  const Tensor t = ones({2, 3});
  const std::int64_t axis = GENERATE(as<std::int64_t>(), 7, -7, 1LL << 32, -largest_integer - 1);
  const std::string number = std::to_string(axis);
  CHECK_MISTAKE(sum(t, axis), "sum", number, "[2, 3]");
  CHECK_MISTAKE(mean(t, axis), "mean", number, "[2, 3]");
  CHECK_MISTAKE(prod(t, axis), "prod", number, "[2, 3]");
  CHECK_MISTAKE(max(t, axis), "max", number, "[2, 3]");
  CHECK_MISTAKE(min(t, axis), "min", number, "[2, 3]");
  CHECK_MISTAKE(argmax(t, axis), "argmax", number, "[2, 3]");
  CHECK_MISTAKE(logsumexp(t, axis), "logsumexp", number, "[2, 3]");
  CHECK_MISTAKE(var(t, axis), "var", number, "[2, 3]");
  CHECK_MISTAKE(stddev(t, axis), "stddev", number, "[2, 3]");
  CHECK_MISTAKE(norm(t, axis), "norm", number, "[2, 3]");
  CHECK_MISTAKE(softmax(t, axis), "softmax", number, "[2, 3]");
  CHECK_MISTAKE(log_softmax(t, axis), "log_softmax", number, "[2, 3]");
  CHECK_MISTAKE(transpose(t, 0, axis), "transpose", number, "[2, 3]");
  CHECK_MISTAKE(slice(t, axis, 0, 1), "slice", number, "[2, 3]");
  CHECK_MISTAKE(index_select(t, axis, arange(1)), "index_select", number, "[2, 3]");
  CHECK_MISTAKE(index_select(t, 0, tensor({0, axis}, i64)), "index_select", number);
  CHECK_MISTAKE(cat({t, t}, axis), "cat", number, "[2, 3]");
  CHECK_MISTAKE(stack({t, t}, axis), "stack", number);
  CHECK_MISTAKE(t[axis], number, "[2, 3]");
}

TEST_CASE("the first axis or position past each end is refused") {
  const Tensor t = ones({4, 5});
  CHECK_MISTAKE(sum(t, 2), "sum", "[4, 5]");
  CHECK_MISTAKE(sum(t, -3), "sum", "-3");
  CHECK_MISTAKE(stack({t}, 3), "stack", "3");
  CHECK_MISTAKE(t[4], "[4, 5]");
  CHECK_MISTAKE(t[-5], "-5");
  CHECK_MISTAKE(tensor(1)[0], "[]");
  CHECK_MISTAKE(transpose(ones({4})), "transpose", "[4]");
  CHECK_MISTAKE(index_select(t, 1, tensor({5}, i64)), "index_select", "5");
  CHECK_MISTAKE(index_select(ones({0, 2}), 0, arange(1)), "index_select", "0");
  CHECK_MISTAKE(index_select(t, 0, zeros({2, 2}, i64)), "index_select", "[2, 2]");
  CHECK_MISTAKE(stack({ones({1, 1, 1, 1, 1, 1, 1, 1})}), "stack", "8");
}

TEST_CASE("a label outside the classes is named with its row") {
  const int rows = GENERATE(20, 100'000);  // the larger is checked while threads run
  const int label = GENERATE(3, -1);
  const Tensor logits = zeros({rows, 3});
  const Tensor labels = where(arange(rows) == 17, label, 0);
  const auto loss = [](const Tensor& x, const Tensor& y, Location where = Location::current()) {
    return extend::softmax_cross_entropy(x, y, -100, where);
  };
  CHECK_MISTAKE(loss(logits, labels), "17", std::to_string(label));
  CHECK_MISTAKE(loss(logits, arange(2)), to_string(logits.shape()), "[2]");
  CHECK_MISTAKE(loss(zeros({3}), arange(3)), "[3]");
  CHECK_MISTAKE(loss(logits, zeros({rows})), "f32", "i64");
}

TEST_CASE("a wrong dtype is named") {
  const Tensor t = ones({3});
  CHECK_MISTAKE(variable(arange(3)), "variable", "i64");
  CHECK_MISTAKE(where(t, t, t), "where", "f32");
  CHECK_MISTAKE(index_select(t, 0, t), "index_select", "f32");
  CHECK_MISTAKE(rand({3}, i64), "rand", "i64");
  CHECK_MISTAKE(randn({3}, u8), "randn", "u8");
  CHECK_MISTAKE(set_default_dtype(i64), "set_default_dtype", "i64");
  CHECK_MISTAKE(extend::convert_in_place(variable(t), i64), "i64");
  CHECK_MISTAKE(-(t > 0), "bool");
}

TEST_CASE("a value that cannot be made is named") {
  CHECK_MISTAKE(tensor({{1, 2}, {3}}), "tensor");
  CHECK_MISTAKE(tensor({{1, 2}, 3}), "tensor");
  CHECK_MISTAKE(tensor({1, {2, 3}}), "tensor");
  CHECK_MISTAKE(tensor({{{{{{{{{1, 2}}}}}}}}}), "tensor", "8");
  CHECK_MISTAKE(tensor({256}, u8), "tensor", "256", "u8");
  CHECK_MISTAKE(tensor({-1}, u8), "tensor", "-1", "u8");
  CHECK_MISTAKE(tensor({1.5}, i64), "tensor", "1.5", "i64");
  CHECK_MISTAKE(tensor({not_a_number}, i64), "tensor", "i64");
  CHECK_MISTAKE(tensor({1ULL << 63}, i64), "tensor", "i64");
  CHECK_MISTAKE(arange(0, 5, 0), "arange", "0");
  CHECK_MISTAKE(arange(not_a_number), "arange");
  CHECK_MISTAKE(linspace(0, 1, -2), "linspace", "-2");
  CHECK_MISTAKE(eye(-2), "eye", "-2");
  CHECK_MISTAKE(randint(5, 5, {1}), "randint", "5");
  CHECK_MISTAKE(randperm(-2), "randperm", "-2");
  CHECK_MISTAKE(set_num_threads(0), "set_num_threads", "0");
  CHECK_MISTAKE(set_simd_target("abacus"), "abacus", simd_targets().front());
}

TEST_CASE("an absurd size is an error, after which the engine still works") {
  constexpr std::int64_t mega = 1 << 20;
  CHECK_MISTAKE(zeros({2, -3}), "zeros", "-3");
  CHECK_MISTAKE(ones({mega, mega, mega}), "ones", "1048576");
  CHECK_MISTAKE(randn({mega << 12, mega << 12}), "randn", "4294967296");  // 2^64 wraps around to 0
  CHECK_MISTAKE(full({largest_integer}, 1), "full", "9223372036854775807");
  CHECK_MISTAKE(arange(1e300), "arange");
  CHECK_MISTAKE(arange(-largest_integer, largest_integer), "arange");
  CHECK_MISTAKE(eye(largest_integer), "eye");
  CHECK_MISTAKE(randperm(largest_integer), "randperm");
  CHECK_MISTAKE(reshape(ones({0}), {mega << 12, mega << 12}), "reshape");
  CHECK_MISTAKE(sum(ones({0, mega << 12, mega << 12}), 0), "4294967296");
  // These are within the limit on elements, but no machine has the 8 TiB.
  CHECK_MISTAKE(rand({mega, mega}, f64), "rand");
  const Tensor column = ones({mega, 1}, f64);
  CHECK_MISTAKE(maximum(column, transpose(column)), "maximum");
  CHECK_MISTAKE(matmul(column, transpose(column)), "matmul");
  CHECK(equal(sum(column), {mega}));
}

TEST_CASE("using an undefined tensor is an error") {
  const Tensor none;
  const Tensor w = variable(ones({1, 1}));
  CHECK_MISTAKE(none.shape(), "shape");
  CHECK_MISTAKE(none.dtype(), "dtype");
  CHECK_MISTAKE(none.item(), "item");
  CHECK_MISTAKE(none.named("h"), "named");
  CHECK_MISTAKE(none.backward(), "backward");
  CHECK_MISTAKE(none.grad(), "grad");
  CHECK_MISTAKE(none.zero_grad(), "zero_grad");
  CHECK_MISTAKE(none.assign(1), "assign");
  CHECK_MISTAKE(w.assign(none), "assign");
  CHECK_MISTAKE(w.set_grad(none), "set_grad");
  CHECK_MISTAKE(w.backward(none), "backward");
  CHECK_MISTAKE(variable(none), "variable");
  CHECK_MISTAKE(detach(none), "detach");
  CHECK_MISTAKE(exp(none), "exp");
  CHECK_MISTAKE(maximum(w, none), "maximum");
  CHECK_MISTAKE(where(none, w, w), "where");
  CHECK_MISTAKE(mean(none), "mean");
  CHECK_MISTAKE(softmax(none, 0), "softmax");
  CHECK_MISTAKE(matmul(w, none), "matmul");
  CHECK_MISTAKE(reshape(none, {1}), "reshape");
  CHECK_MISTAKE(index_select(w, 0, none), "index_select");
  CHECK_MISTAKE(cat({w, none}), "cat");
  CHECK_MISTAKE(grad(none, w), "grad");
  CHECK_MISTAKE(grad(w, none), "grad");
  CHECK_MISTAKE(to_dot(none), "to_dot");
  CHECK_MISTAKE(extend::linear(w, none), "linear");
  CHECK_ERROR(none + 1, this_line());
  CHECK_ERROR(none[0], this_line());
  CHECK_ERROR(none.to(f64), this_line());
  CHECK_ERROR(none.to_vector<float>(), this_line());
  CHECK_THROWS_AS(static_cast<bool>(none), Error);
}

TEST_CASE("only a leaf can be written, frozen or given a gradient") {
  const Tensor h = variable(1.0) * 2;
  CHECK_MISTAKE(h.assign(1), "assign", "variable");
  CHECK_MISTAKE(ones({2}).assign(1), "assign", "variable");
  CHECK_MISTAKE(h.set_grad(Tensor(1.0)), "set_grad", "variable");
  CHECK_MISTAKE(h.requires_grad(false), "requires_grad", "variable");
  CHECK_MISTAKE(ones({2}).requires_grad(true), "requires_grad", "variable");
  CHECK_MISTAKE(extend::convert_in_place(h, f32), "variable");
}

// A library function, as a layer library would write one.
Tensor layer(const std::function<Tensor()>& users_code, int columns,
             Location where = Location::current()) {
  const extend::Call call("layer", where);
  if (columns < 0) extend::fail("{} is no number of columns", columns);
  const Tensor x = [&] {
    const extend::Callback callback;
    return users_code();
  }();
  return matmul(x, ones({columns}));
}

TEST_CASE("a library function answers for its own ops, but not for a callback's") {
  const auto fine = [] { return ones({2}); };
  CHECK_MISTAKE(layer(fine, -4), "layer: -4 is no number of columns");
  CHECK_MISTAKE(layer(fine, 3), "layer", "[2]", "[3]");
  const auto faulty = [] { return eye(-2); };
  const std::string faulty_line = line_above();
  CHECK_ERROR(layer(faulty, 2), "eye", faulty_line);
  CHECK_MISTAKE(eye(-2), "eye");
}

}  // namespace
}  // namespace gradus::test
