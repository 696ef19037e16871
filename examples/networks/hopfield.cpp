// A Hopfield network recalls patterns from damaged copies, until it is given too many to hold.
#include "example.hpp"

namespace {

Tensor with_flips(const Tensor& patterns, double share) {
  return where(rand(patterns.shape()) < share, -patterns, patterns);
}

void recall_pictures() {
  heading("Six pictures, each from a noisy copy and from its upper half");
  constexpr int side = 24;
  const Tensor x = zeros({side, 1}) + linspace(-1, 1, side), y = transpose(x);
  const Tensor shapes = stack({abs(hypot(x, y) - 0.65) < 0.24, minimum(abs(x), abs(y)) < 0.3,
                               abs(abs(x) - abs(y)) < 0.3, sin(9.4 * y) > 0,
                               sin(6.3 * x) * sin(6.3 * y) > 0, abs(x) < (y + 1) / 2});
  const Tensor patterns = flatten(where(shapes, 1.0, -1.0), 1);
  const nn::Hopfield memory(side * side);
  memory.store(patterns);

  const Tensor noisy = with_flips(patterns, 0.25), halves = where(flatten(y) < 0, patterns, 0);
  const Tensor from_noise = memory(noisy), from_halves = memory(halves);
  fmt::print("energy of the noisy copies {:7.0f}\n     after they have settled {:7.0f}\n\n",
             mean(memory.energy(noisy)), mean(memory.energy(from_noise)));
  claim(all(from_noise == patterns).item() != 0,
        "with a quarter of its pixels flipped, each comes back exactly");
  claim(all(from_halves == patterns).item() != 0, "so does each from its upper half");
  const Tensor rows = stack({patterns, noisy, from_noise, halves, from_halves});
  plot::write_svg(
      {gallery("Stored, noisy, recalled, half, recalled", reshape(rows, {5, -1, side, side}))},
      picture("hopfield_recall.svg"));
}

void measure_capacity(int units) {
  heading("Random patterns, from copies with a tenth flipped");
  std::vector<double> loads, overlaps;
  for (const int percent : {2, 5, 8, 11, 14, 17, 20, 25, 30}) {
    const Tensor patterns = with_flips(ones({units * percent / 100, units}), 0.5);
    const nn::Hopfield memory(units);
    memory.store(patterns);
    loads.push_back(percent / 100.0);
    overlaps.push_back(mean(memory(with_flips(patterns, 0.1)) * patterns).item());
    fmt::print("{:.2f} patterns for each unit: overlap {:.3f}\n", loads.back(), overlaps.back());
  }
  fmt::print("\n");
  claim(overlaps[2] > 0.98, "at 0.08 patterns for each unit, recall is nearly perfect");
  claim(overlaps.back() < 0.6, "at 0.3, it has broken down");
  Panel panel({.title = fmt::format("The capacity of {} units", units),
               .x = {"patterns for each unit"},
               .y = {"overlap with the pattern"}});
  plot::write_svg({panel.line(loads, overlaps)}, picture("hopfield_capacity.svg"));
}

}  // namespace

void example(bool quick) {
  recall_pictures();
  measure_capacity(quick ? 200 : 600);
}
