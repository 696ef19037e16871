// The adding problem: of a long run of numbers, two are marked, and the answer is their sum.
//
// In a plain RNN the gradient shrinks at every step back, so it never learns what to keep. An
// LSTM's memory passes from step to step through a gate alone, and the gradient returns the same
// way.
#include "example.hpp"

namespace {

constexpr int hidden = 16;

// Inputs [batch, steps, 2] of numbers and marks. One mark is in each of the first two quarters.
nn::Batch draw_sums(int batch, int steps) {
  const Tensor numbers = 2 * rand({batch, steps}) - 1;
  const Tensor marks = one_hot(randint(steps / 4, {batch}), steps) +
                       one_hot(randint(steps / 4, steps / 2, {batch}), steps);
  return {stack({numbers, marks.to(f32)}, 2), sum(numbers * marks, 1, true)};
}

// The share of the answers' variance that is left unexplained, after every 50 updates.
std::vector<double> train(const nn::Module& recurrent, int steps, int updates) {
  const nn::Linear readout(hidden, 1);
  const auto loss = [&](const nn::Batch& batch) {
    return nn::mse_loss(readout(select(recurrent(batch.input), 1, -1)), batch.target);
  };
  std::vector<Tensor> parameters = recurrent.parameters();
  for (const Tensor& each : readout.parameters()) parameters.push_back(each);
  const nn::Adam optimizer(parameters, {.lr = 0.02});
  const nn::CosineAnnealingLR schedule(optimizer, updates);
  const auto update = compile([&] {
    optimizer.zero_grad();
    loss(draw_sums(24, steps)).backward();
    nn::clip_grad_norm_(parameters, 1);
    optimizer.step();
    schedule.step();
  });

  const nn::Batch test = draw_sums(200, steps);
  std::vector<double> errors;
  for (int done = 0; done <= updates; ++done) {
    if (done % 50 == 0) errors.push_back((loss(test) / var(test.target)).item());
    if (done < updates) update();
  }
  return errors;
}

}  // namespace

void example(bool quick) {
  const int steps = quick ? 60 : 200, updates = quick ? 600 : 3000;
  heading(fmt::format("Sequences of {} steps", steps));
  const nn::LSTM lstm(2, hidden, {.batch_first = true});
  // The gates are input, forget, cell and output. A forget gate that starts open keeps a memory.
  const Tensor& bias = lstm.cells[0].bias_hh;
  bias.assign(slice_scatter(bias, std::log(steps), 0, hidden, 2 * hidden));
  bias.assign(slice_scatter(bias, -2, 0, 0, hidden));

  const auto gated = train(lstm, steps, updates);
  const auto plain = train(nn::RNN(2, hidden, {.batch_first = true}), steps, updates);
  claim(gated.back() < 0.05,
        fmt::format("The LSTM leaves {:.4f} of the variance unexplained.", gated.back()));
  claim(plain.back() > 0.8,
        fmt::format("The plain RNN leaves {:.2f}, as a constant guess would.", plain.back()));

  const Tensor when = 50 * arange(std::ssize(gated));
  plot::write_svg(
      {Panel({.title = "The adding problem", .x = {"updates"}, .y = {"unexplained variance", true}})
           .line(when, gated, {"LSTM"})
           .line(when, plain, {"plain RNN"})},
      picture("long_memory.svg"));
}
