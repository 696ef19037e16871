// The energy-based networks, against sums over all their states.
#include <cmath>
#include <gradus/extend.hpp>
#include <numbers>

#include "nn/check_layer.hpp"

namespace gradus::test {
namespace {

// Every state of `units` units of 0 or 1, a row each, counting in binary.
Tensor binary_states(int units) {
  const Tensor halved =
      floor(unsqueeze(arange(1 << units, f64), 1) / pow(2, flip(arange(units, f64), 0)) + 1e-9);
  return halved - 2 * floor(halved / 2);
}

// How often each of `binary_states` comes in `draws`, whose standard error is below 0.004.
Tensor frequencies(const Tensor& draws) {
  const Tensor states = binary_states(static_cast<int>(draws.shape()[1]));
  return mean(all(unsqueeze(draws, 1) == states, 2).to(f64), 0);
}
constexpr int draw_count = 20000;

TEST_CASE("a Hopfield network stores by Hebb's rule, and settles where synchronous updates cycle") {
  const nn::Hopfield memory(3);
  memory.store(tensor({1, -1, 1}));
  CHECK(equal(memory.weight, {0, -1, 1, -1, 0, -1, 1, -1, 0}));
  CHECK(equal(memory.energy(tensor({{1, -1, 1}, {1, 1, 1}})), {-3, 1}));
  const Tensor cues = tensor({{1, 1, 1}, {0, 0, -1}, {-1, -1, 1}});
  CHECK(equal(memory(cues), {1, -1, 1, -1, 1, -1, 1, -1, 1}));
  CHECK(equal(compile([&](const Tensor& s) { return memory.sweep(s); })(cues), memory.sweep(cues)));

  const nn::Hopfield pair(2);
  pair.store(tensor({1, 1}));
  CHECK(equal(pair(tensor({1, -1})), {-1, -1}));
  CHECK_ERROR(pair.store(tensor({1, 0})), "Hopfield", "-1 and 1");
  pair.weight.assign(tensor({{0, 1}, {-1, 0}}));
  CHECK_ERROR(pair(tensor({1, 1})), "Hopfield", "symmetric");
}

TEST_CASE("a Boltzmann machine draws each state in proportion to exp(-energy)") {
  manual_seed(0);
  const nn::BoltzmannMachine machine(1, 2);
  const auto leaves = shaken(machine, {});
  const Tensor s = binary_states(3);
  const Tensor pairs =
      einsum("si,ij,sj->s", {s, machine.weight, s}) - matmul(s, diag(machine.weight));
  const Tensor energy = -pairs / 2 - matmul(s, machine.bias);
  check_layer([&] { return machine.energy(s); }, energy, leaves);
  CHECK(near(frequencies(machine.gibbs(zeros({draw_count, 3}), 5)), softmax(-energy, 0), 0.015));
  CHECK(near(frequencies(machine.complete(ones({draw_count, 1}), 5)),
             pad(softmax(-slice(energy, 0, 4, 8), 0), {4, 0}), 0.015));

  const Tensor surprise = logsumexp(-energy) - logsumexp(-slice(energy, 0, 4, 8));
  const Tensor chains = extend::buffer(zeros({draw_count, 3}, f64));
  const Tensor gap = machine.contrastive_divergence(ones({draw_count, 1}), 5, chains);
  for (const Tensor& each : leaves) CHECK(near(grad(gap, each), grad(surprise, each), 0.02));
  CHECK(near(frequencies(chains), softmax(-energy, 0), 0.015));
}

TEST_CASE("an RBM's free energy, draws and gradient are those of exact enumeration") {
  manual_seed(0);
  const nn::DeepBeliefNetwork stack({2, 3, 2});
  shaken(stack, {});
  const auto& machine = stack.at<nn::RBM>(1);
  const Tensor v = binary_states(3), h = binary_states(2);
  const Tensor harmony = matmul(matmul(v, transpose(machine.weight)), transpose(h)) +
                         unsqueeze(matmul(v, machine.visible_bias), 1) +
                         matmul(h, machine.hidden_bias);
  const Tensor log_p = log_softmax(logsumexp(harmony, 1), 0);
  check_layer([&] { return machine.free_energy(v); }, -logsumexp(harmony, 1), machine.parameters());
  check_layer([&] { return machine(v); }, matmul(softmax(harmony, 1), h), machine.parameters());
  check_layer([&] { return machine.decode(h); }, matmul(transpose(softmax(harmony, 0)), v),
              machine.parameters());
  CHECK(near(frequencies(machine.gibbs(zeros({draw_count, 3}, boolean), 8)), exp(log_p), 0.015));

  const Tensor gap = machine.contrastive_divergence(expand(v[5], {draw_count, 3}), 8);
  for (const Tensor& each : machine.parameters())
    CHECK(near(grad(gap, each), grad(-log_p[5], each), 0.015));

  const Tensor given = unsqueeze(stack.at<nn::RBM>(0).decode(v), 1);
  const Tensor likelihood = prod(where(h == 1, given, 1 - given), 2);
  CHECK(near(frequencies(stack.sample(draw_count, 8)), matmul(exp(log_p), likelihood), 0.015));
  CHECK(near(stack.decode(h), stack.at<nn::RBM>(0).decode(machine.decode(h))));
}

TEST_CASE("Gaussian and rectified units have their distributions") {
  manual_seed(0);
  const nn::RBM gaussian(1, 1, {.visible = nn::Units::gaussian, .hidden = nn::Units::gaussian});
  const nn::RBM rectified(1, 2, {.visible = nn::Units::gaussian, .hidden = nn::Units::rectified});
  const Tensor v = variable(tensor({{-1}, {0.5}, {2}}, f64));
  auto leaves = shaken(gaussian, {v});
  gaussian.weight.assign(0.6);
  gaussian.visible_bias.assign(1);
  gaussian.hidden_bias.assign(0);
  // Integrating h out leaves a normal v, of variance 1 / (1 - 0.6^2) and a mean of as much.
  check_layer([&] { return gaussian.free_energy(v); }, sum(0.32 * square(v) - v + 0.5, 1), leaves);
  const Tensor draws = gaussian.gibbs(zeros({draw_count, 1}, f64), 10);
  CHECK(near(gradus::stack({mean(draws), var(draws)}), {1.5625, 1.5625}, 0.04));

  leaves = shaken(rectified, {v});
  rectified.weight.assign(0);
  rectified.hidden_bias.assign(tensor({0, 20}));
  const Tensor h = rectified.sample_hidden(zeros({draw_count, 1}, f64));
  CHECK(near(mean(h, 0), {0.5 / std::sqrt(std::numbers::pi), 20}, 0.015));
  CHECK(near(var(h, 0), {0.25 - 0.25 / std::numbers::pi, 1}, 0.04));
  leaves = shaken(rectified, {v});
  const Tensor input = v * transpose(rectified.weight) + rectified.hidden_bias;
  check_layer([&] { return rectified(v); }, relu(input), leaves);
  CHECK(near(grad(sum(rectified.free_energy(v)), rectified.hidden_bias), -sum(relu(input), 0)));
}

TEST_CASE("compiled contrastive divergence takes the draws and the steps of eager code") {
  const auto train = [](bool compiled) {
    manual_seed(0);
    const nn::RBM restricted(3, 2);
    const nn::BoltzmannMachine general(3, 1);
    const Tensor chains = extend::buffer(zeros({4, 3})), v = binary_states(3);
    const nn::SGD optimizer({restricted.weight, general.weight}, {.lr = 0.1});
    const auto step = [&] {
      optimizer.zero_grad();
      (restricted.contrastive_divergence(v, 2, chains) + general.contrastive_divergence(v, 2))
          .backward();
      optimizer.step();
    };
    const auto fast = compile(step);
    for (int i = 0; i < 5; ++i) compiled ? fast() : step();
    return cat({flatten(restricted.weight), flatten(general.weight), flatten(chains)});
  };
  CHECK(near(train(true), train(false), 1e-6));
}

}  // namespace
}  // namespace gradus::test
