// Boltzmann machines learn a distribution by sampling. They are small, so sums over all their
// states can check them.
#include <gradus/extend.hpp>

#include "example.hpp"

namespace {

constexpr int visible = 6, hidden = 6, batch = 200;

// Row i has the binary digits of i.
Tensor every_state(int units) {
  std::vector<float> digits;
  for (int state = 0; state < 1 << units; ++state) {
    for (int unit = units - 1; unit >= 0; --unit)
      digits.push_back(static_cast<float>(state >> unit & 1));
  }
  return from_span(digits, {1 << units, units});
}

// One of four patterns, with each unit flipped now and then.
Tensor true_distribution() {
  const Tensor patterns =
      tensor({{1, 1, 1, 0, 0, 0}, {1, 0, 0, 1, 1, 0}, {0, 1, 0, 1, 0, 1}, {0, 0, 1, 0, 1, 1}});
  const Tensor likelihood =
      prod(where(unsqueeze(every_state(visible), 1) == patterns, 0.9, 0.1), 2);
  return matmul(likelihood, tensor({0.4, 0.3, 0.2, 0.1}));
}

Tensor draw_from(const Tensor& p, int count) {
  const Tensor states = minimum(sum(cumsum(p, 0) < rand({count, 1}), 1), p.numel() - 1);
  return index_select(every_state(visible), 0, states);
}

// From the energies of all states, in order, the log-probability of each visible state.
Tensor exact_log_p(const Tensor& energies) {
  return log_softmax(logsumexp(-reshape(energies, {1 << visible, -1}), 1), 0);
}

// Trains a machine on draws from the truth, and holds it against its own exact distribution.
template <class Machine>
Panel learn(const Machine& machine, int units, int epochs, const std::function<Tensor()>& log_p) {
  heading(machine.describe());
  const Tensor truth = true_distribution(), data = draw_from(truth, 50 * batch);
  const auto divergence = [&] {
    return nn::kl_div(log_p(), truth, {.reduction = nn::Reduction::sum}).item();
  };
  const double before = divergence();

  // The chains go on from step to step, so they need few sweeps to stay near the machine's
  // distribution.
  const Tensor chains = extend::buffer(round(rand({batch, units})));
  const auto loss = [&](const Tensor& v, const Tensor&) {
    return machine.contrastive_divergence(v, 5, chains);
  };
  const nn::Adam optimizer(machine.parameters(), {.lr = 0.07});
  nn::fit(machine, optimizer, loss, {data, data},
          {.epochs = epochs,
           .batch_size = batch,
           .schedule = nn::CosineAnnealingLR(optimizer, epochs),
           .progress = false});

  const Tensor draws = slice(machine.gibbs(round(rand({5000, units})), 100), 1, 0, visible);
  const Tensor seen = mean(all(unsqueeze(draws, 1) == every_state(visible), 2), 0),
               p = exp(log_p());
  const double stray = max(abs(seen - p)).item();
  fmt::print("exact KL divergence from the truth: {:.3f} before, {:.3f} after\n", before,
             divergence());
  fmt::print("largest gap between a sampled frequency and its exact probability: {:.3f}\n\n",
             stray);
  claim(divergence() < 0.05, "it has learned the distribution to within 0.05 nats");
  claim(stray < 0.03, "Gibbs sampling finds each state as often as enumeration says");

  Panel panel({.title = machine.describe(),
               .x = {"visible state"},
               .y = {.label = "probability", .log = true}});
  return panel.line(truth, {.label = "truth", .color = Color::grey})
      .scatter(arange(1 << visible), p, {.label = "learned", .color = Color::blue});
}

}  // namespace

void example(bool quick) {
  const int epochs = quick ? 80 : 400;
  const Tensor states = every_state(visible + hidden);

  const nn::BoltzmannMachine general(visible, hidden);
  const Panel left =
      learn(general, visible + hidden, epochs, [&] { return exact_log_p(general.energy(states)); });

  const nn::RBM rbm(visible, hidden);
  const auto rbm_log_p = [&] {
    const Tensor v = slice(states, 1, 0, visible), h = slice(states, 1, visible, visible + hidden);
    return exact_log_p(-sum(matmul(h, rbm.weight) * v, 1) - matmul(v, rbm.visible_bias) -
                       matmul(h, rbm.hidden_bias));
  };
  const Panel right = learn(rbm, visible, epochs, rbm_log_p);
  const Tensor shortcut = log_softmax(-rbm.free_energy(every_state(visible)), 0);
  claim(max(abs(shortcut - rbm_log_p())).item() < 1e-4,
        "its free energy is the sum over the hidden states");
  plot::write_svg({left, right}, picture("boltzmann.svg"));
}
