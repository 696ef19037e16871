// Forecasting a chaotic series with truncated backpropagation through time.
//
// The series is too long to sweep back through, so it is cut into stretches. The state goes on from
// each to the next, but `detach` stops the gradient there.
#include "example.hpp"

namespace {

constexpr int horizon = 12, stretch = 25, streams = 8, hidden = 16;

// Mackey and Glass's x' = 0.2 y / (1 + y^10) - 0.1 x, where y is x as it was 17 units earlier.
Tensor mackey_glass(std::int64_t count) {
  constexpr std::int64_t per_unit = 10, delay = 17 * per_unit;
  std::vector<double> x(delay + 1, 1.2);
  while (std::ssize(x) < (count + 100) * per_unit) {
    const double y = x[x.size() - 1 - delay];
    x.push_back(x.back() + (0.2 * y / (1 + std::pow(y, 10)) - 0.1 * x.back()) / per_unit);
  }
  const Tensor series = slice(from_span(x, {x.size()}), 0, 100 * per_unit, x.size(), per_unit);
  return ((series - mean(series)) / stddev(series)).to(f32);
}

}  // namespace

void example(bool quick) {
  const int known = quick ? 4000 : 20000, tested = 600, warm_up = 100;
  const Tensor series = mackey_glass(known + tested + horizon);
  // Several parts of the past side by side make a batch: [steps, streams, 1].
  const auto side_by_side = [&](int start) {
    return transpose(reshape(slice(series, 0, start, start + known), {streams, -1, 1}), 0, 1);
  };
  const std::vector<Tensor> inputs = split(side_by_side(0), stretch);
  const std::vector<Tensor> targets = split(side_by_side(horizon), stretch);

  const nn::LSTM lstm(1, hidden);
  const nn::Linear readout(hidden, 1);
  const nn::Adam optimizer(nn::ModuleList(lstm, readout).parameters(), {.lr = 0.02});
  const auto update = compile([&](const Tensor& x, const Tensor& y, const nn::LSTMState& before) {
    optimizer.zero_grad();
    const auto [outputs, after] = lstm(x, before);
    nn::mse_loss(readout(outputs), y).backward();
    optimizer.step();
    return detach(after);
  });
  constexpr int epochs = 50;
  const nn::CosineAnnealingLR schedule(optimizer, epochs);
  for (int epoch = 0; epoch < epochs; ++epoch, schedule.step()) {
    nn::LSTMState state = lstm.zero_state(streams);
    for (std::size_t i = 0; i < inputs.size(); ++i) state = update(inputs[i], targets[i], state);
  }

  heading(fmt::format("{} steps ahead, on a later part of the series", horizon));
  const NoGrad no_grad;
  const Tensor later = slice(series, 0, known, known + tested);
  const Tensor forecast =
      slice(flatten(readout(lstm(unsqueeze(later, 1)).first)), 0, warm_up, tested);
  const Tensor truth = slice(series, 0, known + warm_up + horizon, known + tested + horizon);
  const auto error_of = [&](const Tensor& guess) {
    return sqrt(nn::mse_loss(guess, truth)).item();
  };
  claim(
      error_of(forecast) < 0.1,
      fmt::format(
          "The error is {:.3f} standard deviations, where repeating the latest value gives {:.2f}.",
          error_of(forecast), error_of(slice(later, 0, warm_up, tested))));
  plot::write_svg({Panel({.title = fmt::format("Forecast {} steps ahead", horizon), .x = {"step"}})
                       .line(slice(truth, 0, 0, 250), {"series"})
                       .line(slice(forecast, 0, 0, 250), {.label = "forecast", .dashed = true})},
                  picture("forecast.svg"));
}
