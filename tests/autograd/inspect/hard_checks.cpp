// gradcheck on functions that defeat a fixed step or a fixed tolerance.
#include <cmath>

#include "support/check.hpp"
#include "support/source_line.hpp"

namespace gradus::test {
namespace {

// The identity, with a backward rule that is off by a factor.
auto skewed(double factor) {
  return custom_op(
      "skewed", [](const Tensor& x) { return x; },
      [=](const Tensor& upstream, const Tensor&, const Tensor&) { return upstream * factor; });
}

struct HardCase {
  const char* label;
  Tensor (*f)(const Tensor&);
  std::vector<double> points;
};

TEST_CASE("gradcheck passes hard functions, and fails them when they are off by 0.01%") {
  using X = const Tensor&;
  const std::vector<HardCase> cases{
      {"steep", [](X x) { return tanh(1e6 * x); }, {0, 3e-7, -1e-6}},
      {"fast", [](X x) { return sin(1e7 * x); }, {0.3, 1, -2}},
      {"huge", [](X x) { return 1e200 * exp(x); }, {0.3, 100}},
      {"tiny", [](X x) { return 1e-200 * x * x; }, {0.3, -2}},
      {"flat", [](X x) { return 1e6 + x * x; }, {0.3, -2}},
      {"cancelling", [](X x) { return (1e6 + 0.3 * x) - 1e6; }, {0.3, -2}},
      {"by zero", [](X x) { return log(x); }, {1e-9, 1e-200}},
      {"by one", [](X x) { return sqrt(x - 1); }, {1 + 1e-6}},
      {"by a pole", [](X x) { return 1 / (x - 2); }, {2.0001, 1.99999}},
      {"by a kink", [](X x) { return abs(x); }, {1e-9, -1e-4}},
      {"far out", [](X x) { return sin(x); }, {1e6, 12345.678}},
      {"large", [](X x) { return x * x * x; }, {1e50, -1e-50}},
      {"narrow", [](X x) { return exp(-square(1000 * x)); }, {1e-3}},
      {"ripple", [](X x) { return x + 1e-7 * sin(1e7 * x); }, {0.5}},
      {"mixed scales", [](X x) { return exp(x); }, {-300, 0, 300}},
  };
  const auto wrong = skewed(1.0001);
  for (const HardCase& each : cases) {
    for (const double point : each.points) {
      const GradcheckReport right = gradcheck(each.f, point);
      const GradcheckReport off = gradcheck([&](X x) { return each.f(wrong(x)); }, point);
      INFO(each.label << " at " << point << "\n" << right << "\n" << off);
      CHECK(right.ok());
      CHECK(right.kinks == 0);
      CHECK(off.verdict == Verdict::fail);
      CHECK(off.op_at_fault == "skewed");
    }
  }
}

TEST_CASE("gradcheck raises no alarm where the slope is zero or beyond measuring") {
  using X = const Tensor&;
  const Tensor x = tensor({-800, -30, -18, 0, 1e-3, 18, 30, 800}, f64);
  for (Tensor (*f)(X) : std::initializer_list<Tensor (*)(X)>{
           [](X v) { return tanh(v); }, [](X v) { return sigmoid(v); },
           [](X v) { return softplus(v); }, [](X v) { return v * v * v; },
           [](X v) { return cos(v); }, [](X v) { return sum(softmax(v, 0)); },
           [](X v) { return square(sin(v)) + square(cos(v)); }, [](X v) { return 1e12 + 1e-9 * v; },
           [](X v) { return sum(tanh(v)); }, [](X v) { return floor(v); }}) {
    const GradcheckReport report = gradcheck(f, x);
    INFO(report);
    CHECK(report.ok());
  }
}

TEST_CASE("gradcheck finds the op and the element at fault in a large model") {
  manual_seed(0);
  const Tensor first = variable(randn({60, 50}) / 8, "first");
  const Tensor second = variable(randn({50, 40}) / 7, "second");
  const Tensor x = randn({16, 60});
  const auto model = [&](const auto& between) {
    return [=] { return logsumexp(relu(matmul(relu(matmul(x, first)), between(second))), 1); };
  };
  const GradcheckReport right = gradcheck(model(skewed(1)), {first, second});
  CHECK(right.ok());
  CHECK(right.compared < 10);
  const auto one_element = custom_op(
      "mostly_right", [](const Tensor& w) { return w; },
      [](const Tensor& upstream, const Tensor&, const Tensor&) {
        return upstream + 0.01 * (reshape(arange(2000), {50, 40}) == 7 * 40 + 3);
      });
  CHECK(contains(to_string(gradcheck(model(one_element), {first, second})),
                 {"fail", "second[7, 3]", "mostly_right"}));
  CHECK(gradcheck(model(skewed(1.0001)), {first, second}).op_at_fault == "skewed");
}

TEST_CASE("gradcheck finds one wrong slope among thousands of parameters, in few slopes") {
  std::vector<Tensor> parameters(1801);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    parameters[i] = variable(std::cos(i), fmt::format("w{}", i));
  }
  const auto wrong = skewed(1.0001);
  const auto f = [&] {
    std::vector<Tensor> all = parameters;
    all[1234] = wrong(all[1234]);
    return sum(sin(stack(all)));
  };
  const GradcheckReport report = gradcheck(f, parameters);
  CHECK(report.mismatches == 1);
  CHECK(report.compared <= 300);
  CHECK(contains(to_string(report), {"worst: w1234 = ", "backward rule of skewed"}));
}

TEST_CASE("gradcheck tells kinks that meet from a wrong rule at a kink") {
  const Tensor zero = zeros({3}, f64);
  const Tensor mix = tensor({{1, -2, 3}, {-4, 5, -6}, {7, 8, -9}}, f64);
  const GradcheckReport meeting =
      gradcheck([&](const Tensor& v) { return relu(matmul(mix, v)); }, zero);
  CHECK(meeting.ok());
  CHECK(meeting.kinks == 3);
  const auto wrong = skewed(3);
  CHECK(gradcheck([&](const Tensor& v) { return clamp(wrong(v), 0, 1); }, zero).op_at_fault ==
        "skewed");
}

TEST_CASE("gradcheck says where a value left the graph") {
  const GradcheckReport report = gradcheck([](const Tensor& v) { return v * detach(v); }, 2.0);
  CHECK(contains(to_string(report), {"fail", "leaves the graph", line_above()}));
}

TEST_CASE("gradgradcheck catches a rule that is right only to first order") {
  const auto frozen = custom_op(
      "frozen_sine", [](const Tensor& x) { return sin(x); },
      [](const Tensor& upstream, const Tensor&, const Tensor& x) {
        return upstream * cos(detach(x));
      });
  const auto f = [&](const Tensor& x) { return frozen(x); };
  const Tensor x = tensor({0.3, 1.2});
  CHECK(gradcheck(f, x).ok());
  CHECK(contains(to_string(gradgradcheck(f, x)), {"fail", "second order"}));
  CHECK(gradgradcheck([](const Tensor& a, const Tensor& b) { return softmax(a * b, 0); }, x, x + 1)
            .ok());
}

}  // namespace
}  // namespace gradus::test
