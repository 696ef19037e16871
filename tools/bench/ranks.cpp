// Times a compiled training step of the workload "wide", with 512 rows on each rank.
// Usage: OMP_NUM_THREADS=1 mpirun -n RANKS ranks
#include <algorithm>
#include <chrono>
#include <gradus/distributed.hpp>
#include <gradus/nn.hpp>
#include <vector>

using namespace gradus;

namespace {

// Every rank must make equally many calls, so their number is fixed.
template <class Action>
double median_milliseconds(const Action& action) {
  std::vector<double> times(101);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    action();
    time =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace

int main() {
  constexpr int rows = 512;
  const World world;
  manual_seed(world.rank());
  const nn::MLP model({1024, 1024, 1024, 10}, nn::ReLU{});
  world.broadcast(model);
  const nn::Adam optimizer(model.parameters());
  const Tensor inputs = randn({rows, 1024}), labels = randint(10, {rows});
  const auto step = compile([&](const Tensor& x, const Tensor& y) {
    optimizer.zero_grad();
    nn::cross_entropy(model(x), y).backward();
    world.average_gradients(model.parameters(), rows);
    optimizer.step();
  });
  const double step_time = median_milliseconds([&] { step(inputs, labels); });
  const double averaging_time =
      median_milliseconds([&] { world.average_gradients(model.parameters(), rows); });
  if (world.rank() != 0) return 0;
  fmt::print(
      "ranks {}, threads {}: {:.1f} ms a step, {:.0f} rows/s; averaging {:.1f} MB takes {:.1f} "
      "ms\n",
      world.size(), get_num_threads(), step_time, 1e3 * rows * world.size() / step_time,
      4e-6 * static_cast<double>(model.parameter_count()), averaging_time);
}
