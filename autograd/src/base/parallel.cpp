// Runs parts of a loop on OpenMP's threads, for as long as that saves time.
#include "base/parallel.hpp"

#include <atomic>
#include <chrono>
#include <exception>

#include "base/error.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace gradus {
namespace {

std::atomic<int> chosen_threads = 0;

#ifdef _OPENMP

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

// When another program has a core, a parallel region waits for a whole time slice, and one thread
// alone is far faster. So each calling thread keeps an account of the time that its regions saved,
// and works alone for a while whenever they have lost more than that.
class Account {
 public:
  [[nodiscard]] bool is_paused(Clock::time_point now) const { return now < resume_; }

  void book(Clock::duration saved, Clock::time_point now) {
    balance_ = std::min<Clock::duration>(balance_ + saved, most_credit);
    if (balance_ >= 0ms) return;
    const bool relapsed = now - resume_ < 50ms;
    pause_ = relapsed ? std::min<Clock::duration>(2 * pause_, longest_pause) : shortest_pause;
    resume_ = now + pause_;
    balance_ = waking_allowance;
  }

 private:
  static constexpr auto most_credit = 4ms;
  static constexpr auto waking_allowance = 1ms;
  static constexpr auto shortest_pause = 2ms;
  static constexpr auto longest_pause = 256ms;

  Clock::duration balance_ = most_credit;
  Clock::duration pause_ = shortest_pause;
  Clock::time_point resume_;
};

constinit thread_local Account account;

bool run_on_team(int parts, void (*run)(const void*, int), const void* context) {
  if (parts == 1 || omp_in_parallel() != 0) return false;
  const auto start = Clock::now();
  if (account.is_paused(start)) return false;

  std::exception_ptr failure;
  auto fastest_part = Clock::duration::max().count();
#pragma omp parallel for num_threads(parts) schedule(static) reduction(min : fastest_part)
  for (int part = 0; part < parts; ++part) {
    const auto part_start = Clock::now();
    try {
      run(context, part);
    } catch (...) {
#pragma omp critical(gradus_failure)
      failure = std::current_exception();
    }
    fastest_part = std::min(fastest_part, (Clock::now() - part_start).count());
  }
  const auto end = Clock::now();
  account.book(parts * Clock::duration(fastest_part) - (end - start), end);
  if (failure) std::rethrow_exception(failure);
  return true;
}

#endif

}  // namespace

int get_num_threads() {
#ifdef _OPENMP
  const int chosen = chosen_threads.load(std::memory_order_relaxed);
  return chosen > 0 ? chosen : omp_get_max_threads();
#else
  return 1;
#endif
}

void set_num_threads(int count, Location where) {
  const detail::Call call("set_num_threads", where);
  constexpr int most = 1024;
  if (count < 1 || count > most) detail::fail("needs from 1 to {} threads, not {}", most, count);
  chosen_threads = count;
}

void detail::run_parts(int parts, void (*run)(const void*, int), const void* context) {
#ifdef _OPENMP
  if (run_on_team(parts, run, context)) return;
#endif
  for (int part = 0; part < parts; ++part) run(context, part);
}

}  // namespace gradus
