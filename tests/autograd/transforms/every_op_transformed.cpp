// Holds every row of the op table to its reference under jvp, and to a loop under vmap.
#include "op_table/objective.hpp"
#include "support/check.hpp"
#include "support/each_op.hpp"

namespace gradus::test {
namespace {

void for_each_small_example(const std::function<void(const Example&)>& check) {
  for_each_op([&](const OpRow& row) {
    for (const Example& example : row.examples) {
      INFO(example.label);
      if (!is_large(example)) check(example);
    }
  });
}

TEST_CASE("every op's jvp matches finite differences of its reference", "[table]") {
  for_each_small_example([](const Example& example) {
    if (!example.typing.is_differentiable) return;
    const Objective objective(example);
    const Arrays& point = objective.point();
    const Tensors inputs = objective.leaves(point, f64, {});
    const auto reference = [&](const Arrays& x) {
      return Arrays{example.reference({x.begin(), x.end() - 1})};
    };
    for (const std::size_t input : objective.operands()) {
      CAPTURE(input);
      const Arrays direction = objective.direction({input});
      const Array want = finite_difference(reference, point, direction).front();
      const auto f = [&](const Tensor& x) {
        Tensors all(inputs.begin(), inputs.end() - 1);
        all[input] = x;
        return example.call(all);
      };
      // A tracked tangent takes the rules in Tensor ops, and an untracked one the fused kernels.
      const Tensor tangent = to_tensor(direction[input], f64);
      for (const Tensor& v : {tangent, variable(tangent)}) {
        const double size = std::max(largest(reference(point).front()), term_size(example));
        REQUIRE(agrees(jvp(f, inputs[input], v).second, want, f64, 1e-8, size));
      }
    }
  });
}

// The op's result, and then its gradients if it has any.
Tensors with_gradients(const Example& example, const Tensors& inputs) {
  Tensors results{example.call(inputs)};
  for (std::size_t i = 0; example.typing.is_differentiable && i < inputs.size(); ++i) {
    if (!example.inputs[i].domain.is_free()) continue;
    results.push_back(grad([&](const Tensor& x) {
      Tensors all = inputs;
      all[i] = x;
      return sum(sin(example.call(all)));
    })(inputs[i]));
  }
  return results;
}

TEST_CASE("every op and its gradient under vmap give what a loop gives", "[table]") {
  constexpr int rows = 3;
  for_each_small_example([](const Example& example) {
    const auto is_deep = [](const Input& input) { return input.shape.size() + 2 > max_rank; };
    if (std::ranges::any_of(example.inputs, is_deep)) return;  // no room for the axis of rows
    std::vector<Tensors> samples;
    for (int row = 0; row < rows; ++row) {
      samples.push_back(to_tensors(example.inputs, sample(example.inputs, f64, row), f64));
    }
    // Each input alone has rows, and then all of them have.
    const std::size_t count = example.inputs.size();
    for (std::size_t alone = count == 1 ? 1 : 0; alone <= count; ++alone) {
      CAPTURE(alone);
      const auto chosen = [&](const Tensors& row) {
        Tensors inputs = alone == count ? row : samples[0];
        if (alone < count) inputs[alone] = row[alone];
        return with_gradients(example, inputs);
      };
      Tensors batches;
      for (std::size_t i = 0; i < count; ++i) {
        batches.push_back(stack({samples[0][i], samples[1][i], samples[2][i]}));
      }
      const Tensors got = vmap(chosen)(batches);
      for (int row = 0; row < rows; ++row) {
        const Tensors want = chosen(samples[row]);
        for (std::size_t i = 0; i < want.size(); ++i) REQUIRE(near(got[i][row], want[i], 1e-10));
      }
    }
  });
}

}  // namespace
}  // namespace gradus::test
