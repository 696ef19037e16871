// What ops do where the op table does not go: singular points, no elements, and mixed dtypes.
#include <cmath>
#include <gradus/extend.hpp>
#include <limits>
#include <numbers>

#include "support/check.hpp"

namespace gradus::test {
namespace {

using Function = std::function<Tensor(const Tensor&)>;
using Numbers = std::vector<double>;

Tensor vector_of(const Numbers& values) { return from_span(values, {values.size()}); }

// Whether `grad` and `backward` both give `want` as the gradient of sum(f(x)).
Outcome has_gradient(const Function& f, const Tensor& at, const Numbers& want) {
  const double tolerance = at.dtype() == f32 ? 1e-6 : 1e-12;
  const Tensor x = variable(at);
  const Tensor y = sum(f(x));
  const Outcome by_grad = near(grad(y, x), want, tolerance);
  if (!by_grad) return {"grad: " + by_grad.complaint};
  y.backward();
  return near(x.grad(), want, tolerance);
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
  CHECK(has_slopes([](auto& x) { return maximum(sqrt(x * x), 0.5); }, {0, 4}, {0, 1}));
  CHECK(has_slopes([](auto& x) { return 0 * log(x); }, {0, 1}, {0, 0}));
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
  CHECK(equal(of_base(zeros({3}, f64)), {1, 0, 0}));
  CHECK(has_gradient(of_base, {0, 0, 0}, {0, 1, 0}));
  CHECK(has_gradient(derivative(of_base), {0, 0, 0}, {0, 0, 2}));
  CHECK(has_slopes([](auto& x) { return pow(x, 0); }, {0, -2}, {0, 0}));
  CHECK(has_slopes([](auto& x) { return pow(x, 1); }, {0, -2}, {1, 1}));
  CHECK(has_slopes([](auto& x) { return pow(x, 3); }, {0, -2}, {0, 12}));
  CHECK(has_slopes([](auto& p) { return pow(0, p); }, {1, 2}, {0, 0}));
}

TEST_CASE("kinks have their documented slopes") {
  CHECK(has_slopes([](auto& x) { return abs(x); }, {-2, 0, 2}, {-1, 0, 1}));
  CHECK(has_slopes([](auto& x) { return relu(x); }, {-2, 0, 2}, {0, 0, 1}));
  CHECK(has_slopes([](auto& x) { return clamp(x, 1, 2); }, {0, 1, 2, 3}, {0, 1, 1, 0}));
  CHECK(has_slopes([](auto& low) { return clamp(1, low, 5); }, {0, 1, 2}, {0, 0, 1}));
  CHECK(has_slopes([](auto& high) { return clamp(1, -5, high); }, {0, 1, 2}, {1, 0, 0}));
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
  CHECK(near(nested(vector_of({-infinity, -infinity, 3})), {3}));
  CHECK(has_gradient(nested, {-infinity, -infinity, 3}, {0, 0, 1}));

  const Tensor masked = tensor({{-infinity, -infinity}, {0, -infinity}, {0, 0}}, f64);
  const Function weighted = [](auto& x) { return softmax(x, 1) * tensor({1, 5}, f64); };
  CHECK(near(softmax(masked, 1), {0, 0, 1, 0, 0.5, 0.5}));
  CHECK(near(exp(log_softmax(masked, 1)), {0, 0, 1, 0, 0.5, 0.5}));
  CHECK(has_gradient(weighted, masked, {0, 0, 0, 0, -1, 1}));
  CHECK(has_gradient(derivative(weighted), masked, Numbers(6, 0)));

  const Function loss = [](auto& x) {
    return extend::softmax_cross_entropy(x, tensor({0}, i64), -1);
  };
  const Tensor logits = tensor({{2, 2, -infinity}}, f64);
  CHECK(near(loss(logits), {std::numbers::ln2}));
  CHECK(has_gradient(loss, logits, {-0.5, 0.5, 0}));
}

TEST_CASE("an ignored row gives no loss and no gradient, whatever its logits") {
  const Function loss = [](auto& x) {
    return extend::softmax_cross_entropy(x, tensor({-100, -100}, i64), -100);
  };
  const Tensor logits = tensor({{1, 2}, {not_a_number, infinity}}, f64);
  CHECK(equal(loss(logits), {0, 0}));
  CHECK(has_gradient(loss, logits, {0, 0, 0, 0}));
}

TEST_CASE("saturating functions stay finite, with two derivatives") {
  const Function logistic = [](auto& x) { return sigmoid(x); };
  const Function smooth_ramp = [](auto& x) { return softplus(x); };
  const Function squash = [](auto& x) { return tanh(x); };
  const DType dtype = GENERATE(f32, f64);
  CHECK(near(logistic(tensor({-200, 0, 200}, dtype)), {0, 0.5, 1}));
  CHECK(has_slopes(logistic, {-200, 0, 200}, {0, 0.25, 0}, dtype));
  CHECK(has_slopes(derivative(logistic), {-200, 0, 200}, {0, 0, 0}, dtype));
  CHECK(near(smooth_ramp(tensor({-1000, 0, 1000}, dtype)), {0, std::numbers::ln2, 1000}, 1e-7));
  CHECK(has_slopes(smooth_ramp, {-1000, 0, 1000}, {0, 0.5, 1}, dtype));
  CHECK(has_slopes(derivative(smooth_ramp), {-1000, 0, 1000}, {0, 0.25, 0}, dtype));
  CHECK(has_slopes(derivative(squash), {-1000, 0, 1000}, {0, 0, 0}, dtype));
  // A tiny slope keeps its digits: that of softplus at -45 is e^-45 to within e^-90.
  CHECK(has_slopes([](auto& x) { return softplus(x) * std::exp(45.0); }, {-45}, {1}, dtype));
}

TEST_CASE("large offsets do not overflow or cancel") {
  const Tensor large = tensor({1000, 1000});
  CHECK(near(logsumexp(large), {1000 + std::numbers::ln2}, 1e-7));
  CHECK(near(logsumexp(-large), {-1000 + std::numbers::ln2}, 1e-7));
  CHECK(near(softmax(large * 1e30, 0), {0.5, 0.5}, 1e-7));
  CHECK(near(log_softmax(large * 1e30, 0), {-std::numbers::ln2, -std::numbers::ln2}, 1e-7));
  CHECK(near(log_softmax(tensor({0, -1000}), 0), {0, -1000}));
  CHECK(near(var(tensor({20000, 20001, 20002})), {1}));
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
