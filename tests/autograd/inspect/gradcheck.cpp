// gradcheck passes right rules, fails wrong ones, and says when it cannot tell.
#include "support/check.hpp"

namespace gradus::test {
namespace {

// scale * sin(x), with a backward rule that is `error` times too steep.
auto sine_with(double scale, double error) {
  return custom_op(
      "sine", [=](const Tensor& x) { return scale * sin(x); },
      [=](const Tensor& upstream, const Tensor& /*output*/, const Tensor& x) {
        return upstream * (scale * (1 + error)) * cos(x);
      });
}

TEST_CASE("gradcheck compares every element of every float input, for any output shape") {
  manual_seed(0);
  const auto f = [](const Tensor& a, const Tensor& rows, const Tensor& b) {
    return tanh(matmul(index_select(a, 0, rows), b));
  };
  const GradcheckReport report =
      gradcheck(f, randn({2, 3}, f64), tensor({1, 1, 0}, i64), randn({3, 4}, f64));
  CAPTURE(report);
  CHECK(report.verdict == Verdict::pass);
  CHECK(report.compared == 6 + 12);
  CHECK(report.kinks == 0);
  CHECK(contains(fmt::format("{}", report), {"pass"}));
}

TEST_CASE("gradcheck tells a right rule from a wrong one at any scale") {
  const double scale = GENERATE(1e-12, 1.0, 1e12);
  CAPTURE(scale);
  const Tensor x = tensor({0.3, 1.0, -2.0}, f64);
  CHECK(gradcheck(sine_with(scale, 0), x).ok());
  const GradcheckReport report = gradcheck(sine_with(scale, 1e-3), x);
  CHECK(report.verdict == Verdict::fail);
  CHECK_FALSE(report.ok());
  CHECK_FALSE(report.findings.empty());
}

TEST_CASE("gradcheck catches rules that an upstream of ones would let through") {
  const auto ignores_upstream = custom_op(
      "double", [](const Tensor& x) { return 2 * x; },
      [](const Tensor& /*upstream*/, const Tensor& /*output*/, const Tensor& x) {
        return 0 * x + 2;
      });
  const auto forgets_transpose = custom_op(
      "flip", [](const Tensor& x) { return transpose(x); },
      [](const Tensor& upstream, const Tensor& /*output*/, const Tensor& /*x*/) {
        return upstream;
      });
  const Tensor x = tensor({{1, 2}, {3, 4}}, f64);
  CHECK(gradcheck(ignores_upstream, x).verdict == Verdict::fail);
  CHECK(gradcheck(forgets_transpose, x).verdict == Verdict::fail);
  CHECK(gradcheck([](const Tensor& v) { return v * detach(v); }, x).verdict == Verdict::fail);
}

TEST_CASE("gradcheck passes a kink, and shows it") {
  const GradcheckReport report =
      gradcheck([](const Tensor& x) { return relu(x); }, tensor({-1, 0, 1}));
  CAPTURE(report);
  CHECK(report.ok());
  CHECK(report.kinks == 1);
  CHECK(report.findings.size() == 1);
  CHECK(contains(to_string(report), {"input 0[1] = 0", "0 on the left and 1 on the right"}));
}

TEST_CASE("gradcheck runs an f32 model in f64, and leaves it as it was") {
  CHECK(gradcheck([](const Tensor& x) { return x * x; }, tensor(50, f32)).ok());

  const Tensor w = variable(tensor({50, 0.1}, f32));
  const Tensor bias = variable(tensor(1000, f32));
  const Tensor x = tensor({0.3, 7}, f32);
  w.set_grad(tensor({1, 2}));
  const Tensor pending = sum(w * w);
  CHECK(gradcheck([&] { return square(matmul(x, w) + bias); }, {w, bias}).ok());
  CHECK(equal(w, tensor({50, 0.1}, f32)));
  CHECK(equal(w.grad(), tensor({1, 2})));
  CHECK_FALSE(bias.has_grad());
  CHECK(equal(grad(pending, w), 2 * w));
}

TEST_CASE("gradcheck gives every evaluation the same draw, and leaves the stream as it was") {
  manual_seed(5);
  const Tensor next = rand({4});
  manual_seed(5);
  const auto dropout = [](const Tensor& x) { return where(rand(x.shape()) < 0.5, x * x, 0); };
  CHECK(gradcheck(dropout, linspace(1, 2, 20)).ok());
  CHECK(equal(rand({4}), next));
}

TEST_CASE("gradcheck is inconclusive where there is nothing to compare") {
  const auto root = [](const Tensor& x) { return sqrt(x); };
  CHECK(gradcheck(root, tensor({-1, -2}, f64)).verdict == Verdict::inconclusive);
  CHECK(gradcheck(root, zeros({0})).verdict == Verdict::inconclusive);
  CHECK(gradcheck(root, arange(3)).verdict == Verdict::inconclusive);
  CHECK(gradcheck([] { return ones({}); }, {}).verdict == Verdict::inconclusive);
}

TEST_CASE("an error inside gradcheck leaves the engine as it was") {
  const Tensor w = variable(ones({2}, f32));
  CHECK_ERROR(gradcheck([&] { return w + ones({3}); }, {w}), "[2]", "[3]");
  CHECK(equal(w * w, ones({2}, f32)));
  CHECK_FALSE(equal(rand({4}), rand({4})));
}

}  // namespace
}  // namespace gradus::test
