// Fails if a replay asks the C library for memory. Its results reuse those of the call before.
#include <atomic>
#include <gradus/nn.hpp>

namespace {

std::atomic<int> allocations = 0;

}  // namespace

// NOLINTBEGIN(readability-*): glibc's names
extern "C" void* __libc_malloc(std::size_t bytes);
extern "C" void* malloc(std::size_t bytes) {
  ++allocations;
  return __libc_malloc(bytes);
}
// NOLINTEND(readability-*)

int main() {
  using namespace gradus;
  set_num_threads(1);  // OpenMP's threads have their own ways
  const nn::MLP model({64, 128, 128, 10});
  const nn::Adam optimizer(model.parameters());
  const auto step = compile(
      [&](const Tensor& x, const Tensor& labels) {
        optimizer.zero_grad();
        Tensor loss = nn::cross_entropy(model(x), labels);
        loss.backward();
        optimizer.step();
        return loss;
      },
      {.recheck_every = 0});
  const Tensor x = randn({32, 64});
  const Tensor labels = randint(10, {32});
  const auto allocations_in = [&](int calls) {
    allocations = 0;
    for (int i = 0; i < calls; ++i) step(x, labels);
    return allocations.load();
  };
  const int at_first = allocations_in(4);
  const int later = allocations_in(100);
  fmt::print("{} allocations while recording, and {} in 100 replays\n", at_first, later);
  return at_first > 0 && later == 0 ? 0 : 1;
}
