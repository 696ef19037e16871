// The kernels on hard numbers, on every SIMD target: special values, the last place, long sums.
#include <algorithm>
#include <cmath>
#include <gradus/extend.hpp>
#include <limits>

#include "op_table/samples.hpp"
#include "op_table/ulp.hpp"
#include "support/check.hpp"
#include "support/each_op.hpp"
#include "support/kernel_choice.hpp"

namespace gradus::test {
namespace {

using Numbers = std::vector<double>;

// More than four of the widest vectors, with a tail at every width.
constexpr std::int64_t body_and_tail = 67;

void on_every_target(const std::function<void()>& check) {
  for (const std::string& target : simd_targets()) {
    CAPTURE(target);
    const KernelChoice choice(target);
    check();
    if (test_device() != cpu) return;
  }
}

void for_each_formula(const std::function<void(const Formula&, DType)>& check) {
  for_each_op([&](const OpRow& row) {
    if (!row.formula) return;
    for (const DType dtype : {f32, f64}) {
      CAPTURE(dtype);
      check(*row.formula, dtype);
    }
  });
}

// Every way to give each operand a special value.
std::vector<Numbers> special_arguments(const Formula& formula, DType dtype) {
  Numbers values = special_values(dtype);
  if (formula.domains.size() > 2) values.resize(8);
  std::vector<Numbers> combinations{{}};
  for (std::size_t operand = 0; operand < formula.domains.size(); ++operand) {
    for (const Numbers& start : std::exchange(combinations, {})) {
      for (const double value : values) combinations.emplace_back(start).push_back(value);
    }
  }
  return combinations;
}

Arrays filled(const Integers& shape, const Numbers& arguments) {
  Arrays arrays;
  for (const double value : arguments)
    arrays.push_back({shape, Numbers(naive::count(shape), value)});
  return arrays;
}

Tensors operands_of(const Formula& formula, const Arrays& arrays, DType dtype) {
  std::vector<Input> inputs;
  for (const Domain& domain : formula.domains) inputs.emplace_back(arrays.front().shape, domain);
  return to_tensors(inputs, arrays, dtype);
}

Tensor call(const Formula& formula, const Tensors& x) { return formula.call({x.begin(), x.end()}); }

TEST_CASE("the thread count and the SIMD target can be read back") {
  const std::vector<std::string> targets = simd_targets();
  REQUIRE_FALSE(targets.empty());
  CHECK(simd_target() == targets.front());
  for (const std::string& target : targets) {
    const KernelChoice choice(target, 1);
    CHECK(simd_target() == target);
    CHECK(get_num_threads() == 1);
    CHECK(simd_targets() == targets);
  }
}

TEST_CASE("special values give what cmath gives, alone, in a SIMD body and in its tail",
          "[device]") {
  for_each_formula([](const Formula& formula, DType dtype) {
    for (const Numbers& arguments : special_arguments(formula, dtype)) {
      for (const Integers& shape : {Integers{}, Integers{body_and_tail}}) {
        const Arrays arrays = filled(shape, arguments);
        const ExactValues exact(formula, arrays);
        const Tensors x = operands_of(formula, arrays, dtype);
        on_every_target([&] { REQUIRE(exact.match(call(formula, x))); });
        if (x.size() != 2) continue;
        // A constant operand invites a shortcut, such as sqrt for pow(x, 0.5), that differs at -0.
        REQUIRE(exact.match(formula.call({x[0], arguments[1]})));
        REQUIRE(exact.match(formula.call({arguments[0], x[1]})));
      }
    }
  });
}

TEST_CASE("pointwise ops keep their accuracy over the whole range of each float type", "[device]") {
  for_each_formula([](const Formula& formula, DType dtype) {
    constexpr std::int64_t count = 30'011;
    Arrays arrays;
    for (std::size_t seed = 0; seed < formula.domains.size(); ++seed) {
      arrays.push_back({{count}, wide_sample(dtype, count, seed)});
    }
    const auto check = [&] {
      const ExactValues exact(formula, arrays);
      const Tensors x = operands_of(formula, arrays, dtype);
      on_every_target([&] { CHECK(exact.match(call(formula, x))); });
    };
    check();
    // One hard lane may send its whole vector down a slow path. In order, most take the fast one.
    std::ranges::sort(arrays.back().values, [](double a, double b) {
      return !std::isnan(a) && (std::isnan(b) || a < b);
    });
    check();
  });
}

TEST_CASE("the scalar, fused and differentiable backward rules agree on special values",
          "[device]") {
  for_each_formula([](const Formula& formula, DType dtype) {
    if (dtype != f64) return;  // a scalar computes in f64, so in f32 it overflows later
    for (const Numbers& arguments : special_arguments(formula, dtype)) {
      CAPTURE(arguments);
      const auto tracked = [&](const Integers& shape) {
        Tensors x = operands_of(formula, filled(shape, arguments), dtype);
        for (Tensor& each : x) each = each.dtype() == dtype ? variable(each) : each;
        return x;
      };
      const Tensors scalars = tracked({});
      const Tensors vectors = tracked({body_and_tail});
      const Tensor y = call(formula, scalars);
      if (!y.requires_grad()) return;
      y.backward();
      sum(call(formula, vectors)).backward();
      for (std::size_t operand = 0; operand < scalars.size(); ++operand) {
        if (!scalars[operand].requires_grad()) continue;
        CAPTURE(operand);
        const Numbers want(body_and_tail, scalars[operand].grad().item());
        REQUIRE(near(vectors[operand].grad(), want));
        REQUIRE(near(grad(sum(call(formula, vectors)), vectors[operand]), want));
      }
    }
  });
}

TEST_CASE("flush_subnormals zeroes the subnormal numbers and nothing else") {
  const DType dtype = GENERATE(f32, f64);
  const Numbers values = wide_sample(dtype, 1001, 0);
  Numbers want = values;
  for (double& value : want) {
    const int kind =
        dtype == f32 ? std::fpclassify(static_cast<float>(value)) : std::fpclassify(value);
    if (kind == FP_SUBNORMAL) value = 0;
  }
  const Tensor x = from_span(values, {values.size()}).to(dtype);
  on_every_target([&] { CHECK(equal(extend::flush_subnormals(x), want)); });
  Tensors one_by_one;
  for (std::size_t i = 0; i < values.size(); ++i)
    one_by_one.push_back(extend::flush_subnormals(x[i]));
  CHECK(equal(stack(one_by_one), want));
}

TEST_CASE("a reduction notices one NaN or one extreme, wherever it is") {
  const DType dtype = GENERATE(f32, f64);
  // Row i and column i each have their odd element at position i.
  const Tensor diagonal = eye(body_and_tail, boolean);
  const Tensor plain = ones(diagonal.shape(), dtype);
  const auto with_odd = [&](double odd) { return where(diagonal, odd, plain); };
  const Numbers all_nan(body_and_tail, not_a_number);
  on_every_target([&] {
    for (const int axis : {0, 1}) {
      CAPTURE(dtype, axis);
      const Tensor x = with_odd(not_a_number);
      for (const Tensor& result : {sum(x, axis), mean(x, axis), prod(x, axis), max(x, axis),
                                   min(x, axis), logsumexp(x, axis), var(x, axis), norm(x, axis)}) {
        CHECK(equal(result, all_nan));
      }
      CHECK(equal(argmax(x, axis), arange(body_and_tail)));
      CHECK(equal(argmax(with_odd(2), axis), arange(body_and_tail)));
      CHECK(equal(min(with_odd(-infinity), axis), Numbers(body_and_tail, -infinity)));
      CHECK(equal(sum(with_odd(infinity), axis), Numbers(body_and_tail, infinity)));
      CHECK(equal(logsumexp(with_odd(infinity), axis), Numbers(body_and_tail, infinity)));
      // Padding a tail with zeros would win here.
      CHECK(equal(max(-with_odd(2), axis), Numbers(body_and_tail, -1)));
    }
  });
}

TEST_CASE("long f32 sums do not drift") {
  const Tensor x = full({1 << 20, 2}, 0.1, f32);
  const Numbers totals{104857.6, 104857.6};
  const auto bias_gradient = [&](const std::function<Tensor(const Tensor&)>& add_bias) {
    const Tensor bias = variable(zeros({2}, f32));
    add_bias(bias).backward(x);
    return bias.grad();
  };
  on_every_target([&] {
    CHECK(near(sum(x, 0), totals, 1e-5));
    CHECK(near(sum(transpose(x), 1), totals, 1e-5));
    CHECK(near(sum(x), {209715.2}, 1e-5));
    CHECK(near(10 * mean(x, 0), {1, 1}, 1e-5));
    CHECK(near(norm(x, 0), {102.4, 102.4}, 1e-5));
    CHECK(near(bias_gradient([&](const Tensor& bias) { return x + bias; }), totals, 1e-5));
    CHECK(near(bias_gradient([&](const Tensor& bias) { return extend::linear(x, eye(2), bias); }),
               totals, 1e-5));
  });
}

TEST_CASE("one thread count gives the same bits on every run") {
  const KernelChoice choice(simd_target(), GENERATE(1, 2, 3));
  const auto run = [] {
    manual_seed(1);
    const Tensor x = variable(randn({401, 523}));
    const Tensor rows = index_select(x, 0, randint(401, {900}));
    const Tensor y = sum(tanh(matmul(rows, transpose(x)) / 23)) + sum(logsumexp(x, 0));
    y.backward();
    return cat({reshape(y, {1}), reshape(x.grad(), {-1})});
  };
  const Tensor first = run();
  CHECK(equal(run(), first));
}

}  // namespace
}  // namespace gradus::test
