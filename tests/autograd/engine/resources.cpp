// The engine's use of stacks, memory and threads.
#include <pthread.h>
#include <unistd.h>

#include <fstream>
#include <future>
#include <latch>
#include <thread>

#include "support/check.hpp"
#include "support/sanitized.hpp"

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define GRADUS_SANITIZER_ALLOCATES
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define GRADUS_SANITIZER_ALLOCATES
#endif
#endif

#ifdef GRADUS_SANITIZER_ALLOCATES
// NOLINTNEXTLINE(readability-identifier-naming): the runtime's name
extern "C" std::size_t __sanitizer_get_current_allocated_bytes();
#endif

namespace gradus::test {
namespace {

constexpr int million = is_sanitized ? 50'000 : 1'000'000;

#ifdef GRADUS_SANITIZER_ALLOCATES
// Resident memory would count the freed blocks that the sanitizer holds back.
double megabytes_in_use() {
  return static_cast<double>(__sanitizer_get_current_allocated_bytes()) / 1e6;
}
#else
double megabytes_in_use() {
  double pages = 0;
  double resident_pages = 0;
  REQUIRE(std::ifstream("/proc/self/statm") >> pages >> resident_pages);
  return resident_pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / 1e6;
}
#endif

// The growth of memory over `count` steps, once a tenth as many have filled the pools.
double megabytes_gained(int count, const std::function<void()>& step) {
  for (int i = 0; i < count / 10; ++i) step();
  const double before = megabytes_in_use();
  for (int i = 0; i < count; ++i) step();
  return megabytes_in_use() - before;
}

void on_small_stack(std::function<void()> work) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  REQUIRE(pthread_attr_setstacksize(&attributes, std::size_t{256} * 1024) == 0);
  const auto run = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_t thread{};
  REQUIRE(pthread_create(&thread, &attributes, run, &work) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

// Catch2's assertions are not thread-safe, so `work` leaves its results for the caller to check.
void on_threads(int count, const std::function<void(int)>& work) {
  std::latch all_started(count);
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (int index = 0; index < count; ++index) {
    threads.emplace_back([&, index] {
      all_started.arrive_and_wait();
      work(index);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

Tensor chain(Tensor x, int length) {
  const Tensor one = ones({}, x.dtype());
  for (int i = 0; i < length; ++i) x = x + one;
  return x;
}

TEST_CASE("ten million ops are swept, or just dropped, on a small stack", "[threads]") {
  const Tensor x = variable(0.0);
  double end = 0;
  on_small_stack([&] {
    end = chain(x, 10 * million).item();
    chain(x, 10 * million).backward();
  });
  CHECK(end == 10 * million);
  CHECK(equal(x.grad(), {1}));
}

TEST_CASE("a deep graph of tensors is differentiated twice and drawn on a small stack",
          "[threads]") {
  const Tensor x = variable(zeros({2}, f64));
  Tensor curvature;
  std::string picture;
  on_small_stack([&] {
    Tensor h = x;
    for (int i = 0; i < million / 20; ++i) h = reshape(h * 1, {2});
    const Tensor y = sum(h * h);
    curvature = grad(sum(grad(y, x)), x);
    picture = to_dot(y);
  });
  CHECK(equal(curvature, {2, 2}));
  CHECK(contains(picture, {"reshape"}));
}

TEST_CASE("a chain whose links are held by hooks and checkpoints is dropped on a small stack",
          "[threads]") {
  const auto token = std::make_shared<int>();
  on_small_stack([&] {
    const Tensor w = variable(1.0);
    Tensor h = w * 1;
    for (int i = 0; i < 10'000; ++i) {
      const Tensor next = checkpoint([h](const Tensor& x) { return x + h; })(w);
      register_hook(next, [h, token](const Tensor& /*gradient*/) {});
      h = next;
    }
  });
  CHECK(token.use_count() == 1);
}

TEST_CASE("a deep graph is carried forward, mapped and compiled on a small stack", "[threads]") {
  const auto f = [](const Tensor& x) { return square(chain(x, million / 20)); };
  const Tensor x = tensor(1, f64);
  std::vector<Tensor> slopes;
  on_small_stack([&] {
    slopes = {jvp(f, x, x).second, vmap(grad(f))(stack({x, x}))[1], compile(grad(f))(x)};
  });
  CHECK(equal(stack(slopes), full({3}, 2 * (1 + million / 20), f64)));
}

#ifdef __linux__
TEST_CASE("memory stays flat over a million training steps") {
  const Tensor w = variable(zeros({9}, f64));
  const Tensor target = arange(9, f64);
  const std::function<void()> eager = [&] {
    mean(square(w - target).named("miss")).backward();
    w.assign(w - 0.5 * w.grad());
    w.zero_grad();
  };
  const std::function<void()> compiled = compile(eager);
  const bool compiles = GENERATE(false, true);
  CHECK(megabytes_gained(million, compiles ? compiled : eager) < 0.5);
  CHECK(near(w, target));
}

TEST_CASE("memory stays flat when gradients of gradients are dropped") {
  const Tensor x = variable(ones({100}));
  // The backward rules of exp and tanh read their own output, which invites a cycle.
  const auto step = [&] { grad(sum(grad(sum(tanh(exp(x))), x)), x); };
  CHECK(megabytes_gained(million / 20, step) < 0.5);
}

TEST_CASE("memory stays flat as threads come and go, and drop each other's tensors", "[threads]") {
  const Tensor x = variable(ones({1000}));
  const auto step = [&] {
    Tensor made;
    std::thread([&] { made = chain(x, 100); }).join();
    sum(made).backward();
  };
  CHECK(megabytes_gained(million / 1000, step) < 0.5);
}

TEST_CASE("looking at a graph keeps no gradient for each use of a large variable") {
  const Tensor w = variable(ones({125'000}));  // half a megabyte
  Tensor y = w[0];
  for (int i = 1; i < 100; ++i) y = y + w[i];
  const double before = megabytes_in_use();
  const Explanation story = explain(y);
  CHECK(contains(story.summary, {"mean 0.0008"}));
  CHECK(contains(to_dot(y), {"mean 0.0008"}));
  CHECK_FALSE(nan_origin(y).has_value());
  CHECK(megabytes_in_use() - before < 30);
}

TEST_CASE("large values are freed once no backward rule can need them") {
  const Tensor w = variable(ones({250'000}));  // one megabyte
  const double before = megabytes_in_use();
  std::vector<Tensor> held;
  SECTION("an intermediate that no rule reads") { held.push_back(chain(w, 200)); }
  SECTION("a batch and its activations, after the sweep") {
    for (int step = 0; step < 100; ++step) {
      held.push_back(sum(tanh(w * rand(w.shape()))));
      held.back().backward();
    }
  }
  SECTION("a view has no values of its own") {
    for (int i = 0; i < 200; ++i)
      held.push_back(detach(slice(transpose(reshape(w, {500, 500})), 0, 1, 499)));
  }
  CHECK(megabytes_in_use() - before < 20);
}
#endif

TEST_CASE("threads add to one gradient, while another holds NoGrad", "[threads]") {
  const Shape shape = GENERATE(Shape{}, Shape{1000});
  const Tensor w = variable(ones(shape));
  std::latch guard_is_up(1);
  std::latch sweeps_are_done(4);
  bool was_tracked = true;
  on_threads(5, [&](int index) {
    if (index == 4) {
      const NoGrad guard;
      guard_is_up.count_down();
      sweeps_are_done.wait();
      was_tracked = (3 * w).requires_grad();
      return;
    }
    guard_is_up.wait();
    for (int i = 0; i < 250; ++i) sum(3 * w).backward();
    sweeps_are_done.count_down();
  });
  CHECK(equal(w.grad(), full(shape, 3000)));
  CHECK_FALSE(was_tracked);
}

TEST_CASE("threads differentiate one graph at once, with kernels that use threads too",
          "[threads]") {
  const Tensor w = variable(full({GENERATE(3, 250'000)}, 2));
  const Tensor shared = sum(w * w * w);
  const int repeats = w.numel() < 100 ? 500 : 5;
  std::vector<Tensor> totals(4, zeros(w.shape()));
  on_threads(4, [&](int index) {
    for (int i = 0; i < repeats; ++i) totals[index] += detach(grad(shared * index, w));
  });
  for (int index = 0; index < 4; ++index) {
    CHECK(equal(totals[index], full(w.shape(), 12 * index * repeats)));
  }
}

TEST_CASE("one thread sweeps and drops graphs while another makes more", "[threads]") {
  const Shape shape = GENERATE(Shape{}, Shape{1000});
  const Tensor w = variable(ones(shape));
  const Tensor shared = full(shape, 3);
  std::vector<std::promise<Tensor>> graphs(300);
  std::vector<std::future<Tensor>> arrivals;
  for (auto& graph : graphs) arrivals.push_back(graph.get_future());
  on_threads(2, [&](int index) {
    for (std::size_t i = 0; i < graphs.size(); ++i) {
      if (index == 0) {
        graphs[i].set_value(sum(chain(w * shared, 10)));
      } else if (const Tensor y = arrivals[i].get(); i % 3 != 0) {
        y.backward();
      }
    }
  });
  CHECK(equal(w.grad(), full(shape, 3 * 200)));
}

TEST_CASE("threads never get the same random draw", "[threads]") {
  manual_seed(0);
  std::vector<Tensor> draws(4);
  on_threads(4, [&](int index) {
    std::vector<Tensor> own(200);
    for (Tensor& draw : own) draw = rand({}, f64);
    draws[index] = stack(own);
  });
  const Tensor all = cat(draws);
  CHECK(sum(all == reshape(all, {-1, 1})).item() == 800);
}

// Constructed before anything in the engine, and so destroyed after it.
Tensor outlives_main;

TEST_CASE("a tensor outlives the thread that made it, that thread's pools, and main", "[threads]") {
  const Tensor w = variable(ones({1000}));
  std::thread([&] {
    thread_local Tensor outlives_pools;
    outlives_pools = chain(w, 10).named("dropped at the thread's exit");
    outlives_main = chain(w, 10).named("dropped at the program's exit");
  }).join();
  sum(outlives_main).backward({.retain = true});
  CHECK(equal(outlives_main, full({1000}, 11)));
  CHECK(equal(w.grad(), ones({1000})));
}

}  // namespace
}  // namespace gradus::test
