// What compile costs beside the steps themselves: the first call, how that grows with the length of
// a program, the slowest call with and without rechecking, and memory.
#include <malloc.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <gradus/nn.hpp>
#include <thread>

using namespace gradus;

namespace {

double microseconds(const auto& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

void training(const char* label, const std::vector<std::int64_t>& widths, int rows, int calls) {
  for (const CompileOptions options : {CompileOptions{}, CompileOptions{.recheck_every = 0}}) {
    const nn::MLP model(widths);
    const nn::Adam optimizer(model.parameters());
    const auto step = compile(
        [&](const Tensor& x, const Tensor& labels) {
          optimizer.zero_grad();
          nn::cross_entropy(model(x), labels).backward();
          optimizer.step();
        },
        options);
    const Tensor x = randn({rows, widths.front()});
    const Tensor labels = randint(widths.back(), {rows});
    const auto call = [&] { step(x, labels); };
    const double first = microseconds(call);
    call();  // now that there are gradients, it records a second plan
    std::vector<double> times(calls);
    for (double& time : times) time = microseconds(call);
    std::ranges::sort(times);
    fmt::print("{:8} {:14} first call {:7.0f} us   median {:7.1f} us   slowest {:7.1f} us\n", label,
               options.recheck_every ? "no rechecking" : "rechecking", first, times[calls / 2],
               times.back());
  }
}

// In a process of its own, the peak of the resident memory of some steps, in MiB: from the first,
// or else from when the plans have been recorded.
double peak_memory(const std::vector<std::int64_t>& widths, int rows, bool compiled,
                   bool from_first) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    const nn::MLP model(widths);
    const nn::Adam optimizer(model.parameters());
    const auto step = [&](const Tensor& x, const Tensor& labels) {
      optimizer.zero_grad();
      nn::cross_entropy(model(x), labels).backward();
      optimizer.step();
    };
    const auto fast = compile(step, {.recheck_every = from_first ? 2 : 0});
    const Tensor x = randn({rows, widths.front()});
    const Tensor labels = randint(widths.back(), {rows});
    const auto train = [&] {
      for (int i = 0; i < 5; ++i) compiled ? fast(x, labels) : step(x, labels);
    };
    if (!from_first) {
      std::thread(train).join();  // a thread's pool ends with it
      malloc_trim(0);
      std::ofstream("/proc/self/clear_refs") << 5;  // resets the peak
    }
    train();
    std::_Exit(0);
  }
  rusage usage{};
  wait4(child, nullptr, 0, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

void memory(const char* label, const std::vector<std::int64_t>& widths, int rows) {
  for (const bool from_first : {true, false}) {
    const double eager = peak_memory(widths, rows, false, from_first);
    fmt::print("{:8} peak memory {}: eager {:.0f} MiB, compiled {:.0f} MiB\n", label,
               from_first ? "with recordings" : "of replays alone", eager,
               peak_memory(widths, rows, true, from_first));
  }
}

void long_program(int ops) {
  const auto chain = compile([ops](const Tensor& a) {
    Tensor y = a;
    for (int i = 0; i < ops / 2; ++i) y = sin(y) * a;
    return y;
  });
  const double first = microseconds([&] { chain(Tensor(0.5)); });
  fmt::print("{:8} scalar ops: first call {:7.0f} ms, {:.2f} us per op\n", ops, first / 1e3,
             first / ops);
}

}  // namespace

int main() {
  // These come first, since a process that has started threads cannot fork.
  memory("wide", {1024, 1024, 1024, 10}, 512);
  memory("deep", std::vector<std::int64_t>(20, 128), 10'000);
  training("tabular", {64, 128, 128, 10}, 32, 10'000);
  training("fashion", {784, 256, 128, 10}, 128, 1'000);
  for (const int ops : {10'000, 100'000, 1'000'000}) long_program(ops);
}
