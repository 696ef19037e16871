// What ops do where the op table does not go: singular points, no elements, and mixed dtypes.
#include <cmath>
#include <gradus/extend.hpp>
#include <gradus/fused.hpp>
#include <limits>
#include <numbers>

#include "support/check.hpp"

namespace gradus::test {
namespace {

using Function = std::function<Tensor(const Tensor&)>;
using Numbers = std::vector<double>;

Tensor vector_of(const Numbers& values) { return from_span(values, {values.size()}); }

Tensor by_backward(const Function& f, const Tensor& at) {
  const Tensor x = variable(at);
  f(x).backward();
  return x.grad();
}

Tensor by_jvp(const Function& f, const Tensor& at) {
  std::vector<Tensor> slopes;
  for (const Tensor& row : split(eye(at.numel(), at.dtype()), 1)) {
    slopes.push_back(jvp(f, at, reshape(row, at.shape())).second);
  }
  return stack(slopes);
}

// Whether `f(at)` is `want`, both eager and compiled.
Outcome has_values(const Function& f, const Tensor& at, const Numbers& want,
                   double tolerance = 1e-12) {
  if (Outcome eager = near(f(at), want, tolerance); !eager) return eager;
  const auto compiled = compile(f);
  const Outcome replayed = near(compiled(at), want, tolerance);
  return replayed ? contains(compiled.plan(), {"kernel"})
                  : Outcome{"compiled: " + replayed.complaint};
}

// Whether every way of differentiating gives `want` as the gradient of sum(f(x)).
Outcome has_gradient(const Function& f, const Tensor& at, const Numbers& want) {
  const Function total = [&](const Tensor& x) { return sum(f(x)); };
  const Function by_grad = [&](const Tensor& value) {
    const Tensor x = variable(value);
    return detach(grad(total(x), x));
  };
  const std::vector<std::pair<const char*, Function>> modes{
      {"grad", by_grad},
      {"backward", [&](const Tensor& x) { return by_backward(total, x); }},
      {"jvp", [&](const Tensor& x) { return by_jvp(total, x); }},
      {"vmap", [&](const Tensor& x) { return vmap(grad(total))(stack({x + 1, x}))[1]; }}};
  for (const auto& [name, gradient] : modes) {
    const Outcome outcome = has_values(gradient, at, want, at.dtype() == f32 ? 1e-6 : 1e-12);
    if (!outcome) return {fmt::format("{}: {}", name, outcome.complaint)};
  }
  return {};
}

Outcome has_gradient(const Function& f, std::initializer_list<double> at, const Numbers& want) {
  return has_gradient(f, vector_of(at), want);
}

// The same for a pointwise `f`, which is also tried on each element alone, as a scalar.
Outcome has_slopes(const Function& f, const Numbers& at, const Numbers& want, DType dtype = f64) {
  for (std::size_t i = 0; i < at.size(); ++i) {
    const Outcome alone = has_gradient(f, tensor(at[i], dtype), {want[i]});
    if (!alone) return {fmt::format("at the scalar {}, {}", at[i], alone.complaint)};
  }
  return has_gradient(f, vector_of(at).to(dtype), want);
}

Function derivative(const Function& f) {
  return [f](const Tensor& x) { return grad(sum(f(x)), x); };
}

TEST_CASE("a branch that is not taken gives no gradient, even where it is infinite or NaN") {
  const Function chosen = [](auto& x) { return where(x > 1, 1 / x, 3 * x); };
  CHECK(has_slopes(chosen, {0, 2}, {3, -0.25}));
  CHECK(has_slopes(derivative(chosen), {0, 2}, {0, 0.25}));
  CHECK(has_slopes([](auto& x) { return where(x > 0, sqrt(x), x); }, {-4, 4}, {1, 0.25}));
  const Function floored = [](auto& x) { return maximum(sqrt(x * x), 0.5); };
  CHECK(has_slopes(floored, {0, 4}, {0, 1}));
  CHECK(has_slopes(derivative(floored), {0, 4}, {0, 0}));
  CHECK(has_slopes([](auto& x) { return 0 * log(x); }, {0, 1}, {0, 0}));
  CHECK(has_gradient([](auto& x) { return sqrt(select_scatter(x, 0, 0, 0)); }, {1, 4}, {0, 0.25}));
}

TEST_CASE("in the chain rule, an exact zero on either side gives zero") {
  const Tensor zero = zeros({3}, f64);
  const Tensor wild = tensor({infinity, -infinity, not_a_number}, f64);
  CHECK(equal(extend::chain_product(zero, wild), zero));
  CHECK(equal(extend::chain_product(wild, zero), zero));
  CHECK(has_slopes([](auto& x) { return square(sqrt(x)); }, {0, 4}, {0, 1}));
  CHECK(has_slopes([](auto& x) { return sqrt(relu(x)); }, {-1, 4}, {0, 0.25}));
  CHECK(has_slopes([](auto& x) { return sqrt(x); }, {0, -1}, {infinity, not_a_number}));
}

TEST_CASE("a second derivative is right where the first is zero") {
  CHECK(has_slopes(derivative([](auto& x) { return x * x; }), {0}, {2}));
  CHECK(has_slopes(derivative([](auto& x) { return cos(x); }), {0}, {-1}));
  CHECK(has_slopes(derivative([](auto& x) { return square(sin(x)); }), {0}, {2}));
  CHECK(has_slopes(derivative([](auto& x) { return exp(square(x)); }), {0}, {2}));
}

TEST_CASE("pow is smooth at a base of zero and at negative bases") {
  const Tensor powers = tensor({0, 1, 2}, f64);
  const Function of_base = [&](auto& x) { return pow(x, powers); };
  CHECK(has_values(of_base, zeros({3}, f64), {1, 0, 0}, 0));
  CHECK(has_gradient(of_base, {0, 0, 0}, {0, 1, 0}));
  CHECK(has_gradient(derivative(of_base), {0, 0, 0}, {0, 0, 2}));
  CHECK(has_slopes([](auto& x) { return pow(x, 0); }, {0, -2}, {0, 0}));
  CHECK(has_slopes([](auto& x) { return pow(x, 1); }, {0, -2}, {1, 1}));
  CHECK(has_slopes([](auto& x) { return pow(x, 3); }, {0, -2}, {0, 12}));
  CHECK(has_slopes([](auto& p) { return pow(0, p); }, {-1, 0, 1, 2}, {0, 0, 0, 0}));
}

TEST_CASE("kinks have their documented slopes") {
  CHECK(has_slopes([](auto& x) { return abs(x); }, {-2, 0, 2}, {-1, 0, 1}));
  CHECK(has_slopes([](auto& x) { return relu(x); }, {-2, 0, 2}, {0, 0, 1}));
  CHECK(has_slopes([](auto& x) { return clamp(x, 1, 2); }, {0, 1, 2, 3}, {0, 1, 1, 0}));
  CHECK(has_slopes([](auto& low) { return clamp(1, low, 5); }, {0, 1, 2, 6}, {0, 0, 1, 0}));
  CHECK(has_slopes([](auto& high) { return clamp(1, -5, high); }, {0, 1, 2}, {1, 0, 0}));
  CHECK(has_slopes(derivative([](auto& x) { return abs(x) + relu(x); }), {-2, 0, 2}, {0, 0, 0}));
  CHECK(has_gradient([](auto& x) { return norm(x); }, {0, 0}, {0, 0}));
  CHECK(has_gradient([](auto& x) { return stddev(x); }, {2, 2, 2}, {0, 0, 0}));
  CHECK(has_gradient([](auto& x) { return stddev(x) * std::numbers::sqrt2; }, {1, 4}, {-1, 1}));
}

TEST_CASE("a tie splits the gradient evenly") {
  CHECK(has_gradient([](auto& x) { return max(x); }, {7, 1, 7}, {0.5, 0, 0.5}));
  CHECK(has_gradient([](auto& x) { return min(x, 1); }, tensor({{1, 1, 1, 1}, {3, 2, 2, 5}}, f64),
                     {0.25, 0.25, 0.25, 0.25, 0, 0.5, 0.5, 0}));
  CHECK(has_slopes([](auto& x) { return maximum(x, x); }, {3}, {1}));
  CHECK(has_slopes([](auto& x) { return maximum(x, 3); }, {2, 3, 4}, {0, 0.5, 1}));
  CHECK(has_slopes([](auto& x) { return minimum(3, x); }, {2, 3, 4}, {1, 0.5, 0}));
  CHECK(has_gradient(derivative([](auto& x) { return square(max(x)); }), {7, 1, 7}, {1, 0, 1}));
  CHECK(has_slopes(derivative([](auto& x) { return square(maximum(x, x)); }), {3}, {2}));
  CHECK(equal(argmax(tensor({{1, 7}, {7, 7}})), {1}));
}

TEST_CASE("prod has its derivatives where a factor is zero") {
  const Function product = [](auto& x) { return prod(x, -1); };
  CHECK(has_gradient(product, {5, 0, 4}, {0, 20, 0}));
  CHECK(has_gradient(product, {5, 0, 0}, {0, 0, 0}));
  CHECK(has_gradient(product, tensor({{5, 0, 4}, {1, 2, 3}}, f64), {0, 20, 0, 6, 3, 2}));
  // The gradient of abc sums to bc + ac + ab, whose own gradient is [b + c, a + c, a + b].
  CHECK(has_gradient(derivative(product), {5, 0, 4}, {4, 9, 5}));
  CHECK(has_gradient(derivative(product), {5, 0, 0}, {0, 5, 5}));
}

TEST_CASE("logits of minus infinity are probabilities of zero") {
  const Function nested = [](auto& x) {
    return logsumexp(stack({logsumexp(slice(x, 0, 0, 2)), x[2]}));
  };
  CHECK(has_values(nested, vector_of({-infinity, -infinity, 3}), {3}));
  CHECK(has_gradient(nested, {-infinity, -infinity, 3}, {0, 0, 1}));
  CHECK(equal(hessian(nested)(vector_of({-infinity, -infinity, 3})), zeros({3, 3}, f64)));

  const Tensor masked = tensor({{-infinity, -infinity}, {0, -infinity}, {0, 0}}, f64);
  const Function weighted = [](auto& x) { return softmax(x, 1) * tensor({1, 5}, f64); };
  CHECK(has_values([](auto& x) { return softmax(x, 1); }, masked, {0, 0, 1, 0, 0.5, 0.5}));
  CHECK(near(exp(log_softmax(masked, 1)), {0, 0, 1, 0, 0.5, 0.5}));
  CHECK(has_gradient(weighted, masked, {0, 0, 0, 0, -1, 1}));
  CHECK(has_gradient(derivative(weighted), masked, Numbers(6, 0)));
  // The slope of sqrt at 0 is infinite. With p = (0, 0.36, 0.64), the gradient is (√p - 1.4 p) / 2.
  CHECK(has_gradient([](auto& x) { return sqrt(softmax(x, 0)); },
                     {-infinity, std::log(9.0), std::log(16.0)}, {0, 0.048, -0.048}));

  const Function loss = [](auto& x) {
    return extend::softmax_cross_entropy(x, tensor({0}, i64), -1);
  };
  const Tensor logits = tensor({{2, 2, -infinity}}, f64);
  CHECK(has_values(loss, logits, {std::numbers::ln2}));
  CHECK(has_gradient(loss, logits, {-0.5, 0.5, 0}));
  CHECK(near(hessian(loss)(logits), {0.25, -0.25, 0, -0.25, 0.25, 0, 0, 0, 0}));
}

TEST_CASE("an ignored row gives no loss and no gradient, whatever its logits") {
  const Function loss = [](auto& x) {
    return extend::softmax_cross_entropy(x, tensor({-100, -100}, i64), -100);
  };
  const Tensor logits = tensor({{1, 2}, {not_a_number, infinity}}, f64);
  CHECK(has_values(loss, logits, {0, 0}, 0));
  CHECK(has_gradient(loss, logits, {0, 0, 0, 0}));
  CHECK(has_gradient(derivative(loss), logits, {0, 0, 0, 0}));
}

TEST_CASE("saturating functions stay finite, with two derivatives") {
  const Function logistic = [](auto& x) { return sigmoid(x); };
  const Function smooth_ramp = [](auto& x) { return softplus(x); };
  const Function squash = [](auto& x) { return tanh(x); };
  const DType dtype = GENERATE(f32, f64);
  CHECK(has_values(logistic, tensor({-200, 0, 200}, dtype), {0, 0.5, 1}));
  CHECK(has_slopes(logistic, {-200, 0, 200}, {0, 0.25, 0}, dtype));
  CHECK(has_slopes(derivative(logistic), {-200, 0, 200}, {0, 0, 0}, dtype));
  CHECK(
      has_values(smooth_ramp, tensor({-1000, 0, 1000}, dtype), {0, std::numbers::ln2, 1000}, 1e-7));
  CHECK(has_slopes(smooth_ramp, {-1000, 0, 1000}, {0, 0.5, 1}, dtype));
  CHECK(has_slopes(derivative(smooth_ramp), {-1000, 0, 1000}, {0, 0.25, 0}, dtype));
  CHECK(has_slopes(derivative(squash), {-1000, 0, 1000}, {0, 0, 0}, dtype));
  // A tiny slope keeps its digits: that of softplus at -45 is e^-45 to within e^-90.
  CHECK(has_slopes([](auto& x) { return softplus(x) * std::exp(45.0); }, {-45}, {1}, dtype));
}

TEST_CASE("large offsets do not overflow or cancel") {
  for (const double size : {1e-200, 1e200})
    CHECK(has_slopes([&](auto& x) { return size * atan2(x, size); }, {size}, {0.5}));
  const Tensor large = tensor({1000, 1000});
  CHECK(near(logsumexp(large), {1000 + std::numbers::ln2}, 1e-7));
  CHECK(near(logsumexp(-large), {-1000 + std::numbers::ln2}, 1e-7));
  CHECK(near(softmax(large * 1e30, 0), {0.5, 0.5}, 1e-7));
  CHECK(near(log_softmax(large * 1e30, 0), {-std::numbers::ln2, -std::numbers::ln2}, 1e-7));
  CHECK(near(log_softmax(tensor({0, -1000}), 0), {0, -1000}));
  CHECK(near(var(tensor({20000, 20001, 20002})), {1}));
}

TEST_CASE("standardising loses nothing to a large mean, in its value or its derivatives") {
  const Function standardized = [](auto& x) { return extend::standardize(x, 1e-5); };
  const Tensor far = tensor({20000, 20001, 20002}, f32);
  CHECK(has_values(standardized, far, {-1.2247357, 0, 1.2247357}, 2e-7));
  // The middle output is the middle deviation, which is 0, over s.
  const Function middle = [&](auto& x) { return standardized(x)[1]; };
  const double s = std::sqrt(2.0 / 3 + 1e-5);
  CHECK(has_gradient(middle, far, {-1 / (3 * s), 2 / (3 * s), -1 / (3 * s)}));
}

TEST_CASE("a NaN passes through fused kernels, in a SIMD body and in its tail") {
  constexpr int length = 67;
  const DType dtype = GENERATE(f32, f64);
  const Tensor x = where(eye(length, boolean), not_a_number, ones({length, length}, dtype));
  const Numbers want = eye(length).to_vector<double>();
  for (const Function& f :
       std::vector<Function>{[](auto& v) { return relu(v); }, [](auto& v) { return maximum(v, 0); },
                             [](auto& v) { return exp(v); }, [](auto& v) { return log(v); },
                             [](auto& v) { return tanh(v); }}) {
    CHECK(has_values([&](auto& v) { return isnan(f(2 * v) + 1); }, x, want));
  }
  CHECK(has_values([](auto& v) { return max(2 * v, 1); }, x, Numbers(length, not_a_number)));
  CHECK(has_values([](auto& v) { return log(v - 1); }, tensor({1, 0}, dtype),
                   {-infinity, not_a_number}));
}

TEST_CASE("long f32 sums do not drift when they are compiled, or carried forward") {
  const Tensor x = full({1 << 20, 2}, 0.1, f32);
  const Function column_sums = [](auto& v) { return sum(v, 0); };
  const Function bias_gradient = [](auto& v) {
    return by_backward([&](auto& bias) { return sum((v + bias) * v); }, zeros({2}, f32));
  };
  const Function along_itself = [&](auto& v) { return jvp(column_sums, v, v).second; };
  for (const Function& f : {column_sums, bias_gradient, along_itself}) {
    CHECK(has_values(f, x, {104857.6, 104857.6}, 1e-5));
  }
  CHECK(has_values([](auto& v) { return norm(v, 0); }, x, {102.4, 102.4}, 1e-5));
}

TEST_CASE("every mode takes no elements, one element, rank 0 and rank 8") {
  const Shape shape = GENERATE(Shape{2, 0}, Shape{1}, Shape{}, Shape{2, 1, 1, 3, 1, 1, 1, 2});
  const Tensor x = full(shape, 3, f64);
  const auto count = static_cast<double>(x.numel());
  const Function f = [](auto& v) { return sum(v * v * v); };
  CHECK(has_values(f, x, {27 * count}));
  CHECK(has_values([&](auto& v) { return jvp(f, v, v).second; }, x, {81 * count}));
  CHECK(has_values([&](auto& v) { return by_backward(f, v); }, x, Numbers(x.numel(), 27)));
  CHECK(has_values([&](auto& v) { return hvp(f, v, v).second; }, x, Numbers(x.numel(), 54)));
}

TEST_CASE("paths that meet, and positions that repeat, add up in every mode") {
  const Function picked = [](auto& x) {
    return index_select(x, 0, tensor({2, 0, 2}, i64)) * tensor({1, 10, 100}, f64);
  };
  CHECK(has_gradient(picked, {1, 1, 1}, {10, 0, 101}));
  const Function neighbours = [](auto& x) { return slice(x, 0, 0, 2) * slice(x, 0, 1, 3); };
  CHECK(has_gradient(neighbours, {1, 2, 4}, {2, 5, 2}));
  CHECK(has_gradient(derivative([&](auto& x) { return picked(x * x); }), {1, 1, 1}, {20, 0, 202}));
  const Function diamond = [](auto& x) {
    const Tensor h = 3 * x;
    return h * h + h;
  };
  CHECK(has_slopes(diamond, {2}, {39}));
  CHECK(has_slopes(derivative(diamond), {2}, {18}));
  const Function nested = [](auto& x) { return grad([&](auto& y) { return sum(x * y * y); })(x); };
  CHECK(has_slopes(nested, {2}, {8}));
}

TEST_CASE("a diagonal's gradient lies on it, in a wide matrix and in a tall one") {
  CHECK(has_gradient([](auto& x) { return diag(x, -1); }, ones({2, 3}, f64), {0, 0, 0, 1, 0, 0}));
  CHECK(has_gradient([](auto& x) { return diag(x, -1); }, ones({3, 2}, f64), {0, 0, 1, 0, 0, 1}));
}

TEST_CASE("attention adds up the gradients of many blocks of queries") {
  manual_seed(1);
  const bool is_causal = GENERATE(false, true);
  const Tensor inputs = randn({3, 1, 200, 4}, f64);
  const Tensor is_hidden = triu(full({200, 200}, is_causal, boolean), 1);
  const auto fused = [&](const Tensor& x) {
    return sum(sin(extend::attention(x[0], x[1], x[2], 1, {.is_causal = is_causal})));
  };
  const auto plain = [&](const Tensor& x) {
    const Tensor weights = masked_fill(exp(matmul(x[0], transpose(x[1])) / 2), is_hidden, 0);
    return sum(sin(matmul(weights / sum(weights, -1, true), x[2])));
  };
  CHECK(near(grad(fused)(inputs), grad(plain)(inputs)));
}

TEST_CASE("reductions of too few elements are as in NumPy") {
  const Tensor none = zeros({0, 2}, f64);
  CHECK(equal(mean(none), {not_a_number}));
  CHECK(equal(mean(none, 0), {not_a_number, not_a_number}));
  CHECK(equal(logsumexp(none, 0), {-infinity, -infinity}));
  CHECK(equal(var(none), {not_a_number}));
  CHECK(equal(var(tensor({3.0})), {not_a_number}));
  CHECK(softmax(none, 0).shape() == none.shape());
  CHECK_ERROR(max(none), "max", "[0, 2]");
  CHECK_ERROR(min(none, 0), "min", "[0, 2]");
  CHECK_ERROR(argmax(none, 0), "argmax", "[0, 2]");
}

TEST_CASE("two dtypes give the later one, at any rank") {
  const DType first = GENERATE(boolean, u8, i64, f32, f64);
  const DType second = GENERATE(u8, i64, f32, f64);
  CAPTURE(first, second);
  const DType later = std::max(first, second);
  const Tensor a = tensor({0, 1}, first);
  const Tensor b = tensor({2, 3}, second);
  CHECK(equal(a + b, tensor({2, 4}, later)));
  CHECK(equal(a * b[1], tensor({0, 3}, later)));
  CHECK(equal(maximum(b[0], a[1]), tensor(2, later)));
  CHECK(equal(where(a > 0, a, b), tensor({2, 1}, later)));
  CHECK(equal(cat({a, b}), tensor({0, 1, 2, 3}, later)));
  CHECK(equal(b > a, tensor({true, true}, boolean)));
  CHECK(equal(matmul(a, b), tensor(3, later)));
}

TEST_CASE("a C++ number takes the type of the tensor, unless it is of a wider kind") {
  CHECK(equal(tensor({1}, f32) + 0.1, tensor({1 + 0.1F}, f32)));
  CHECK(equal(tensor(1, f32) + 0.1, tensor(1 + 0.1F, f32)));
  CHECK(equal(tensor({1}, f64) + 0.1, tensor({1.1}, f64)));
  CHECK(equal(tensor({0.1}, f32) == 0.1, {1}));
  CHECK(equal(tensor(0.1, f32) == 0.1, {1}));
  CHECK(equal(tensor({3}, i64) * 0.5, tensor({1.5}, f32)));
  CHECK(equal(tensor({3}, i64) / 2, tensor({1.5}, f32)));
  CHECK(equal(tensor({250}, u8) + 10, tensor({4}, u8)));
  CHECK(equal(tensor({true}, boolean) + 1, tensor({2}, i64)));
  CHECK(equal(tensor({44, 255}, u8) == 300, {0, 0}));
  CHECK(equal(tensor({44, 255}, u8) > -1, {1, 1}));
  CHECK(equal(where(tensor({true, false}, boolean), 0.5, 2), tensor({0.5, 2}, f32)));
}

TEST_CASE("i64 is exact beyond the integers of a double, and wraps around at its ends") {
  using Longs = std::vector<std::int64_t>;
  constexpr std::int64_t odd = (std::int64_t{1} << 60) + 1;
  const Tensor t = tensor({odd - 1, odd}, i64);
  CHECK((t + 2).to_vector<std::int64_t>() == Longs{odd + 1, odd + 2});
  CHECK((t[1] - t[0]).item() == 1);
  CHECK(sum(t).to_vector<std::int64_t>() == Longs{2 * odd - 1});
  CHECK(max(t).to_vector<std::int64_t>() == Longs{odd});
  CHECK(argmax(t).item() == 1);
  CHECK(equal(t == odd, {0, 1}));
  using Limits = std::numeric_limits<std::int64_t>;
  CHECK((tensor(Limits::max(), i64) + 1).to_vector<std::int64_t>() == Longs{Limits::min()});
}

TEST_CASE("conversion truncates toward zero and stops at the limits") {
  using Limits = std::numeric_limits<std::int64_t>;
  const Tensor x = tensor({-1e30, -2.7, 0, 0.5, 300.9, infinity}, GENERATE(f32, f64));
  CHECK(x.to(i64).to_vector<std::int64_t>() ==
        std::vector<std::int64_t>{Limits::min(), -2, 0, 0, 300, Limits::max()});
  CHECK(equal(x.to(u8), {0, 0, 0, 0, 255, 255}));
  CHECK(equal(x.to(boolean), {1, 1, 0, 1, 1, 1}));
  CHECK(equal(tensor({0, 256}, i64).to(boolean), {0, 1}));
  CHECK(equal(tensor(0.1, f64).to(f32), {0.1F}));
  CHECK(has_slopes([](auto& v) { return 3 * v.to(f32); }, {1, 2}, {3, 3}));
  CHECK_FALSE(variable(x).to(i64).requires_grad());
}

}  // namespace
}  // namespace gradus::test
