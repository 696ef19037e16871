// Random programs, built from the whole op table, give the same results compiled as eager.
#include <cmath>
#include <gradus/extend.hpp>
#include <random>

#include "compile/guard.hpp"
#include "compile/replay.hpp"
#include "op_table/trial.hpp"
#include "support/check.hpp"
#include "support/device.hpp"
#include "support/kernel_choice.hpp"
#include "support/sanitized.hpp"
#include "trace/recorder.hpp"

namespace gradus::test {
namespace {

std::vector<const Example*> small_examples() {
  std::vector<const Example*> examples;
  for (const OpRow& row : op_table()) {
    // Every op gets the same number of tickets, however many examples it has.
    std::vector<const Example*> own;
    for (const Example& example : row.examples) {
      if (!is_large(example)) own.push_back(&example);
    }
    for (std::size_t i = 0; i < 40 && !own.empty(); ++i) examples.push_back(own[i % own.size()]);
  }
  return examples;
}

// `source`, repeated or cut to fill `shape`, and as it is if it has that shape.
Tensor reshaped_to(const Tensor& source, const Shape& shape) {
  if (source.shape() == shape) return source;
  const Tensor tiled = repeat(flatten(source), shape.numel() / source.numel() + 1);
  return reshape(slice(tiled, 0, 0, shape.numel()), shape);
}

// Table examples in a row, each taking its inputs from the arguments or from earlier results, and
// then the gradients of it all. A seed is one program.
struct RandomProgram {
  RandomProgram(std::uint64_t program_seed, DType dtype) : seed(program_seed) {
    static const std::vector<const Example*> examples = small_examples();
    std::mt19937_64 random(seed);
    for (int i = 0; i < 6; ++i) {
      steps.push_back(examples[random() % examples.size()]);
      const auto& inputs = steps.back()->inputs;
      for (const Tensor& input : to_tensors(inputs, sample(inputs, dtype, seed), dtype))
        arguments.push_back(input);
    }
  }

  Tensors operator()(const Tensors& given) const {
    std::mt19937_64 random(~seed);
    Tensors values, variables, results;
    auto next = given.begin();
    for (const Example* step : steps) {
      Tensors inputs;
      for (const Input& input : step->inputs) {
        Tensor operand = *next++;
        if (input.domain.is_free()) {
          operand = variables.emplace_back(variable(operand));
          // A small part of an earlier result, which keeps the operand within the op's domain.
          if (!values.empty() && random() % 4 != 0) {
            operand = operand +
                      0.01 * tanh(reshaped_to(values[random() % values.size()], operand.shape()));
          }
          operand = lay_out(operand, static_cast<Layout>(random() % 4));
        }
        inputs.push_back(operand);
      }
      results.push_back(step->call(inputs));
      if (results.back().numel() > 0)
        values.push_back(results.back().to(variables.empty() ? f64 : variables[0].dtype()));
    }
    Tensor total = zeros({});
    for (const Tensor& value : values) total = total + sum(sin(value));
    if (total.requires_grad()) {
      const GradOptions options{.create_graph = seed % 2 == 0};
      for (const Tensor& gradient : grad(total, variables, options)) results.push_back(gradient);
    }
    for (Tensor& result : results) result = detach(result);
    return results;
  }

  std::uint64_t seed;
  std::vector<const Example*> steps;
  Tensors arguments;
};

Tensors with_special_values(Tensors tensors, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  for (Tensor& t : tensors) {
    if (!is_floating(t.dtype()) || t.numel() == 0 || random() % 3 != 0) continue;
    const double special = std::array{not_a_number, infinity, -infinity, 0.0}[random() % 4];
    t = where(reshape(arange(t.numel()), t.shape()).to(t.device()) == random() % t.numel(), special,
              t);
  }
  return tensors;
}

TEST_CASE("random programs from the op table are the same compiled as eager", "[device]") {
  const std::uint64_t programs = is_sanitized ? 100 : test_device() == cpu ? 600 : 160;
  for (std::uint64_t seed = 0; seed < programs; ++seed) {
    if (!is_own_case(seed)) continue;
    const DType dtype = seed % 3 == 0 ? f32 : f64;
    const RandomProgram program(seed, dtype);
    const auto fast = compile(program);
    for (const Tensors& arguments :
         {program.arguments, with_special_values(program.arguments, seed), program.arguments}) {
      INFO("seed " << seed);
      Tensors want;
      try {
        want = program(arguments);
      } catch (const Error&) {
        CHECK_THROWS_AS(fast(arguments), Error);  // such as a matrix that is no longer regular
        continue;
      }
      const Tensors got = fast(arguments);
      REQUIRE(got.size() == want.size());
      for (std::size_t i = 0; i < want.size(); ++i) {
        CAPTURE(i);
        REQUIRE(near(got[i], want[i], dtype == f32 ? 1e-4 : 1e-11));
      }
    }
  }
}

// Large enough for threads, with odd sizes, so that rows are shared out unevenly and buffers
// reused.
TEST_CASE("random training steps on several threads are the same compiled as eager",
          "[device][threads]") {
  for (std::uint64_t seed = 0; seed < (is_sanitized ? 4U : 40U); ++seed) {
    if (!is_own_case(seed)) continue;
    std::mt19937_64 random(seed);
    const auto pick = [&](std::initializer_list<int> list) {
      return list.begin()[random() % list.size()];
    };
    const KernelChoice choice(simd_targets()[seed % simd_targets().size()], pick({2, 3, 4}));
    const int rows = pick({1, 3, 37, 64, 301});
    const std::vector<int> widths{pick({1, 33, 300}), pick({129, 300, 517}), pick({7, 130, 300}),
                                  pick({2, 10, 131})};
    const Tensor x = randn({rows, widths[0]}, f64).to(test_device());
    const Tensor labels = randint(widths[3], {rows}).to(test_device());

    const auto train = [&](bool compiled) {
      manual_seed(seed);
      Tensors weights;
      for (int i = 0; i < 3; ++i)
        weights.push_back(variable(randn({widths[i + 1], widths[i]}, f64).to(test_device()) / 17));
      const auto step = [&](const Tensor& input, const Tensor& wanted) {
        Tensor h = input;
        for (std::size_t i = 0; i < 3; ++i) {
          weights[i].zero_grad();
          h = extend::linear(h, weights[i], seed % 2 == 0 ? select(weights[i], 1, 0) : Tensor());
          const std::uint64_t kind = (seed >> i) % 4;
          h = kind == 0   ? relu(h)
              : kind == 1 ? h * sigmoid(h)
              : kind == 2 ? h - mean(h, 0) * 0.5
                          : softmax(h, 1) * (rand_like(h) < 0.9);
        }
        const Tensor loss = mean(extend::softmax_cross_entropy(h, wanted, -100));
        loss.backward();
        for (const Tensor& weight : weights) weight.assign(weight - 0.1 * weight.grad());
        return detach(loss);
      };
      const auto fast = compile(step, {.recheck_every = 0});
      Tensors results;
      for (int i = 0; i < 4; ++i) results.push_back(compiled ? fast(x, labels) : step(x, labels));
      for (const Tensor& weight : weights)
        results.insert(results.end(), {detach(weight), weight.grad()});
      return results;
    };
    const Tensors want = train(false);
    const Tensors got = train(true);
    for (std::size_t i = 0; i < want.size(); ++i) {
      CAPTURE(seed, i);
      REQUIRE(near(got[i], want[i], 1e-11));
    }
  }
}

// Ops on square matrices that keep rows apart, mix them or share them out anew, and writes to
// `state`.
Tensors random_mixing(std::uint64_t seed, const Tensor& x, const Tensor& state) {
  std::mt19937_64 random(seed);
  const std::int64_t side = x.shape()[0];
  Tensors values{x, detach(state)};
  for (int i = 0; i < 12; ++i) {
    const Tensor a = values.back(), b = values[random() % values.size()];
    const std::uint64_t kind = random() % 7;
    values.push_back(kind == 0   ? tanh(a) + b
                     : kind == 1 ? sin(transpose(a)) + b
                     : kind == 2 ? matmul(a, b) / side
                     : kind == 3 ? reshape(cos(reshape(a, {side / 2, -1})), x.shape())
                     : kind == 4 ? a - mean(b, 0)
                     : kind == 5 ? softmax(a, 1)
                                 : tanh(a) - transpose(b));
    if (random() % 6 == 0) state.assign(values.back());
  }
  return {values.back(), values[random() % values.size()]};
}

// Real threads run nearly in step, which hides most races. Here each finishes its part of a phase
// before the next starts, from the first thread to the last or the other way round.
std::pmr::vector<Tensor> replayed_in_turn(const detail::Program& program, const Tensors& arguments,
                                          int threads, bool backwards) {
  detail::Plan plan(program, threads);
  for (detail::Phase& phase : plan.phases) {
    phase.team_stays = 0;
    if (backwards) std::ranges::reverse(phase.tasks);
  }
  detail::pool::Vector<detail::Node*> leaves;
  REQUIRE(detail::find_leaves(program, arguments, leaves));
  std::pmr::vector<Tensor> results;
  REQUIRE(detail::CallFrame(plan).replay(arguments, leaves, results, false));
  return results;
}

TEST_CASE("a plan gives the same whichever of its threads runs ahead") {
  const KernelChoice choice(simd_target(), 1);
  manual_seed(1);
  const Tensor x = randn({98, 98}, f64), start = randn({98, 98}, f64);
  for (std::uint64_t seed = 0; seed < (is_sanitized ? 10U : 100U); ++seed) {
    const Tensor eager_state = extend::buffer(start);
    const Tensors want = random_mixing(seed, x, eager_state);
    for (const bool backwards : {false, true}) {
      CAPTURE(seed, backwards);
      const Tensor state = extend::buffer(start * 1);  // its own memory, which a plan may overwrite
      const auto f = [&](const Tensors& in) { return random_mixing(seed, in[0], state); };
      const detail::Program program = detail::record(f, std::array{x});
      const auto got = replayed_in_turn(program, {x}, seed % 2 == 0 ? 2 : 3, backwards);
      REQUIRE(near(stack({got[0], got[1], state}), stack({want[0], want[1], eager_state}), 1e-11));
    }
  }
}

TEST_CASE("no thread writes a weight in place while another has yet to read it transposed") {
  const Tensor start = reshape(arange(256 * 256, f64), {256, 256});
  for (const bool backwards : {false, true}) {
    const Tensor w = extend::buffer(start * 1);
    const auto f = [&](const Tensors& /*none*/) {
      const Tensor turned = sin(transpose(w));
      w.assign(cos(w));
      return Tensors{turned};
    };
    const auto got = replayed_in_turn(detail::record(f, {}), {}, 2, backwards);
    CHECK(near(got[0], sin(transpose(start))));
    CHECK(near(w, cos(start)));
  }
}

}  // namespace
}  // namespace gradus::test
