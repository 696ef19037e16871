// Steps that run out of memory, and steps on threads that do not last.
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <gradus/bytes.hpp>
#include <thread>

#include "support/check.hpp"
#include "support/kernel_choice.hpp"

namespace gradus::test {
namespace {

TEST_CASE("a step that runs out of memory in its sweep changes nothing, and the next one works") {
  std::int64_t room = 1;
  const auto greedy = custom_op(
      "greedy", [](const Tensor& x) { return x * 1; },
      [&](const Tensor& upstream, const Tensor& /*output*/, const Tensor& /*x*/) {
        return upstream.item() + arange(room, f64)[0];
      });
  const Tensor early = variable(2.0);
  const Tensor late = variable(3.0);
  const auto eager = [&] {
    (greedy(early) * late).backward();
    for (const Tensor& w : {early, late}) w.assign(w + w.grad());
  };
  const auto compiled = compile(eager, {.recheck_every = 0});
  const bool compiles = GENERATE(false, true);
  const auto step = [&] { compiles ? compiled() : eager(); };
  const auto state = [&] { return stack({early, late, early.grad(), late.grad()}); };

  step();
  step();
  CHECK(equal(state(), {13, 12, 8, 7}));
  room = std::int64_t{1} << 40;
  CHECK_ERROR(step(), "out of memory");
  CHECK(equal(state(), {13, 12, 8, 7}));
  room = 1;
  step();
  CHECK(equal(state(), {33, 32, 20, 20}));
  if (compiles) CHECK(contains(compiled.plan(), {"custom_op"}));
}

// A sanitizer needs address space of its own.
#if defined(__linux__) && !defined(GRADUS_IS_SANITIZED)

// While it lives, no tensor of `count` floats can be made, though small ones can.
class Shortage {
 public:
  explicit Shortage(std::int64_t count) {
    rlim_t pages = 0;
    REQUIRE(std::ifstream("/proc/self/statm") >> pages);
    REQUIRE(getrlimit(RLIMIT_AS, &usual_) == 0);
    const rlimit tight{
        pages * static_cast<rlim_t>(sysconf(_SC_PAGESIZE)) + static_cast<rlim_t>(count),
        usual_.rlim_max};
    REQUIRE(setrlimit(RLIMIT_AS, &tight) == 0);
    // The pools and the heap may still have free blocks of that size.
    const auto take_all = [&] {
      for (int i = 0; i < 1000; ++i)
        ballast_.push_back(extend::from_bytes({count}, f32, [](std::span<std::byte> /*bytes*/) {}));
    };
    CHECK_ERROR(take_all(), "out of memory");
  }
  Shortage(const Shortage&) = delete;
  Shortage& operator=(const Shortage&) = delete;
  ~Shortage() { setrlimit(RLIMIT_AS, &usual_); }

 private:
  rlimit usual_{};
  std::vector<Tensor> ballast_;
};

TEST_CASE("with no memory to add to one gradient, a sweep adds to none") {
  const KernelChoice choice(simd_targets().front(), 1);
  constexpr std::int64_t count = std::int64_t{1} << 22;
  const Tensor first = variable(zeros({2}));
  const Tensor large = variable(zeros({count}));
  const Tensor last = variable(zeros({2}));
  const auto eager = [&] { (sum(first) + sum(large) + sum(last)).backward(); };
  const auto compiled = compile(eager, {.recheck_every = 0});
  const bool compiles = GENERATE(false, true);
  const auto step = [&] { compiles ? compiled() : eager(); };
  const auto state = [&] { return stack({first.grad()[0], large.grad()[0], last.grad()[0]}); };

  step();
  step();
  {
    const Tensor held = large.grad();  // so that its memory cannot take the sum
    const Shortage shortage(count);
    CHECK_ERROR(step(), "out of memory");
  }
  CHECK(equal(state(), {2, 2, 2}));
  step();
  CHECK(equal(state(), {3, 3, 3}));
}

TEST_CASE("a replay whose last kernel finds no working memory has written no weight") {
  const KernelChoice choice(simd_targets().front(), 1);
  constexpr std::int64_t side = 2048;
  const Tensor w = variable(ones({500}));
  const Tensor x = ones({side, side});
  const auto step = compile(
      [&](const Tensor& t) {
        w.zero_grad();
        sum(square(w)).backward();
        w.assign(w + w.grad());
        return argmax(transpose(t));  // which copies t
      },
      {.recheck_every = 0});
  for (int i = 0; i < 3; ++i) step(x);
  {
    const Shortage shortage(side * side);
    CHECK_ERROR(step(x), "out of memory");
  }
  CHECK(equal(w, full({500}, 27)));
  CHECK_FALSE(w.has_grad());
  step(x);
  CHECK(equal(w, full({500}, 81)));
}

#endif

TEST_CASE("threads that come and go each start a team for one compiled function", "[threads]") {
  const KernelChoice choice(simd_targets().front(), 3);
  const Tensor w = variable(ones({33, 17}));
  const Tensor x = ones({4001, 33});
  const auto step = compile([&] { sum(relu(matmul(x, w))).backward(); });
  for (int round = 0; round < 5; ++round) {
    std::thread other([&] { step(); });
    std::thread([&] { step(); }).join();
    other.join();
  }
  CHECK(equal(w.grad(), full({33, 17}, 40010)));
  CHECK(contains(step.plan(), {fmt::format("on {} thread", get_num_threads())}));
}

}  // namespace
}  // namespace gradus::test
