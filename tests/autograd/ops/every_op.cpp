// Holds every row of the op table to its reference: values, then first and second derivatives.
// `autograd_tests "[table]" --section NAME` tries one op.
#include <algorithm>

#include "op_table/objective.hpp"
#include "op_table/trial.hpp"
#include "support/check.hpp"
#include "support/each_op.hpp"
#include "support/kernel_choice.hpp"
#include "support/sanitized.hpp"

namespace gradus::test {
namespace {

// Room for about a hundred roundings in f32 and a few hundred in f64. Integers are exact.
double tolerance(DType dtype) {
  if (!is_floating(dtype)) return 0;
  return dtype == f32 ? 1e-5 : 1e-13;
}

void for_each_example(const std::function<void(const Example&)>& check) {
  for_each_op([&](const OpRow& row) {
    for (const Example& example : row.examples) {
      INFO(example.label);
      check(example);
    }
  });
}

void for_each_objective(const std::function<void(const Example&, const Objective&)>& check) {
  for_each_example([&](const Example& example) {
    if (example.typing.is_differentiable) check(example, Objective(example));
  });
}

Outcome matches(const Tensor& got, const Array& want, DType dtype, const Example& example) {
  return agrees(got, want, dtype, tolerance(dtype), term_size(example));
}

TEST_CASE("every op gives the values of its reference, in every dtype that it takes", "[table]") {
  for_each_example([](const Example& example) {
    for (const DType dtype : {boolean, u8, i64, f32, f64}) {
      if (dtype < example.typing.lowest || (is_large(example) && dtype == boolean)) continue;
      const Arrays arrays = sample(example.inputs, dtype);
      const Array want = example.reference(arrays);
      const Tensors inputs = to_tensors(example.inputs, arrays, dtype);
      for (const Conditions& conditions : conditions_for(example)) {
        INFO(dtype << ", " << to_string(conditions));
        const KernelChoice choice(conditions.target, conditions.threads);
        const Tensor got = example.call(conditions.laid_out(inputs));
        REQUIRE(matches(got, want, result_dtype(example.typing.yields, dtype), example));
        if (is_large(example) && !is_floating(dtype)) break;
      }
    }
  });
}

Outcome matches_finite_differences(const Example& example, const Objective& objective) {
  const Arrays& point = objective.point();
  const Arrays gradients = objective.gradient_arrays(point);
  const auto reference = [&](const Arrays& x) {
    return Arrays{example.reference({x.begin(), x.end() - 1})};
  };
  for (const std::size_t input : objective.operands()) {
    const Arrays direction = objective.direction({input});
    const Array slope = finite_difference(reference, point, direction).front();
    const Outcome outcome = are_adjoint(gradients[input], direction[input], point.back(), slope);
    if (!outcome) return {fmt::format("by input {}, {}", input, outcome.complaint)};
  }
  return {};
}

TEST_CASE("every op's gradient matches finite differences of its reference", "[table]") {
  for_each_objective([](const Example& example, const Objective& objective) {
    if (is_sanitized && is_large(example)) return;
    REQUIRE(matches_finite_differences(example, objective));
  });
}

TEST_CASE("finite differences notice one element in 100,000 that is off by 0.1%") {
  const double error = GENERATE(0.0, 1e-3);
  constexpr int count = 100'000;
  const auto copy = custom_op(
      "copy", [](const Tensor& x) { return x; },
      [=](const Tensor& upstream, const Tensor& /*output*/, const Tensor& /*x*/) {
        return upstream + where(arange(count) == count - 1, upstream * error, 0);
      });
  const Example example{.label = "copy",
                        .inputs = {{count}},
                        .typing = {},
                        .call = [&](const Tensors& x) { return copy(x[0]); },
                        .reference = [](const Arrays& x) { return x[0]; }};
  const Outcome outcome = matches_finite_differences(example, Objective(example));
  CHECK(static_cast<bool>(outcome) == (error == 0));
}

TEST_CASE("backward and grad give every op the same gradient, on every target", "[table]") {
  for_each_objective([](const Example& example, const Objective& objective) {
    const Arrays want = objective.gradient_arrays(objective.point());
    for (const DType dtype : {f32, f64}) {
      const Tensors leaves = objective.leaves(objective.point(), dtype, objective.free_inputs());
      for (const Conditions& conditions : conditions_for(example)) {
        INFO(dtype << ", " << to_string(conditions));
        const KernelChoice choice(conditions.target, conditions.threads);
        const auto [result, upstream] = objective.run(leaves, conditions);
        const Tensors by_grad = objective.gradients_of(sum(result * upstream), leaves);
        result.backward(detach(upstream));
        for (const std::size_t input : objective.operands()) {
          CAPTURE(input);
          const Tensor by_backward = leaves[input].grad();
          leaves[input].zero_grad();
          REQUIRE(matches(by_grad[input], want[input], dtype, example));
          REQUIRE(matches(by_backward, want[input], dtype, example));
        }
      }
    }
  });
}

TEST_CASE("every op adds to the gradient of its only tracked input, in its dtype", "[table]") {
  for_each_objective([](const Example& example, const Objective& objective) {
    if (is_large(example)) return;
    // The backward rule of `sum` hands on one number, broadcast, as the op's upstream.
    Arrays point = objective.point();
    std::ranges::fill(point.back().values, 1);
    const Arrays once = objective.gradient_arrays(point);
    for (const std::size_t input : objective.operands()) {
      for (const DType dtype : {f32, f64}) {
        CAPTURE(input, dtype);
        Tensors leaves = objective.leaves(point, f64, {});
        leaves[input] = variable(leaves[input].to(dtype));
        for (int sweep = 0; sweep < 2; ++sweep) sum(objective.run(leaves).result).backward();
        REQUIRE(matches(leaves[input].grad() / 2, once[input], dtype, example));
      }
    }
  });
}

TEST_CASE("every op's second derivative matches finite differences of its first", "[table]") {
  for_each_objective([](const Example& example, const Objective& objective) {
    if (is_sanitized && is_large(example)) return;
    const Arrays& point = objective.point();
    const Arrays direction = objective.direction(objective.free_inputs());
    const Arrays want = finite_difference(
        [&](const Arrays& x) { return objective.gradient_arrays(x); }, point, direction);
    const Arrays gradients = objective.gradient_arrays(point);

    for (const DType dtype : {f32, f64}) {
      const double allowed = std::max(tolerance(dtype), 1e-8);  // the error of the differences
      for (const Conditions& conditions : conditions_for(example)) {
        INFO(dtype << ", " << to_string(conditions));
        const KernelChoice choice(conditions.target, conditions.threads);
        const Tensors leaves = objective.leaves(point, dtype, objective.free_inputs());
        const Tensors first = objective.gradients(leaves, conditions);
        Tensor slope = zeros({}, dtype);
        for (const std::size_t i : objective.free_inputs()) {
          slope += sum(first[i] * to_tensor(direction[i], dtype));
        }
        const Tensors by_grad = objective.gradients_of(slope, leaves);
        slope.backward();
        for (const std::size_t input : objective.free_inputs()) {
          CAPTURE(input);
          const Tensor by_backward = leaves[input].grad();
          const double terms = std::max(largest(gradients[input]), term_size(example));
          REQUIRE(agrees(by_grad[input], want[input], dtype, allowed, terms));
          REQUIRE(agrees(by_backward, want[input], dtype, allowed, terms));
        }
        if (is_large(example)) break;
      }
    }
  });
}

TEST_CASE("an op's result is tracked only if it has a derivative and an input is", "[table]") {
  for_each_example([](const Example& example) {
    if (is_large(example)) return;
    const Objective objective(example);
    const Tensors constants = objective.leaves(objective.point(), f64, {});
    const Tensors variables = objective.leaves(objective.point(), f64, objective.operands());
    REQUIRE_FALSE(objective.run(constants).result.requires_grad());
    REQUIRE(objective.run(variables).result.requires_grad() == example.typing.is_differentiable);
    const NoGrad guard;
    REQUIRE_FALSE(objective.run(variables).result.requires_grad());
  });
}

}  // namespace
}  // namespace gradus::test
