// Runs parts of a loop on OpenMP's threads, for as long as that saves time.
#include "base/parallel.hpp"

#include <atomic>
#include <chrono>
#include <exception>
#include <thread>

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

// Where the team meets between stages. OpenMP's own barrier costs a system call.
class alignas(64) Meeting {
 public:
  void wait_for(int arrivals) {
    ++arrived_;
    for (int looks = 0; arrived_.load(std::memory_order_acquire) < arrivals; ++looks) {
      if (looks > patience) std::this_thread::yield();
    }
  }

 private:
  static constexpr int patience = 1 << 16;

  std::atomic<int> arrived_ = 0;
};

bool run_on_team(int stages, int parts, detail::RunStage run, const void* context) {
  if (parts == 1 || detail::works_alone || omp_in_parallel() != 0) return false;
  const auto start = Clock::now();
  if (account.is_paused(start)) return false;

  std::exception_ptr failure;
  std::atomic<bool> has_failed = false;
  Meeting meeting;
  auto least_work = Clock::duration::max().count();
#pragma omp parallel num_threads(parts) reduction(min : least_work)
  {
    const int team = omp_get_num_threads();
    least_work = 0;
    for (int stage = 0; stage < stages; ++stage) {
      if (stage > 0) meeting.wait_for(stage * team);
      const auto stage_start = Clock::now();
      try {
        for (int part = omp_get_thread_num(); part < parts && !has_failed; part += team)
          run(context, stage, part);
      } catch (...) {
        if (!has_failed.exchange(true)) failure = std::current_exception();
      }
      least_work += (Clock::now() - stage_start).count();
    }
  }
  const auto end = Clock::now();
  account.book(parts * Clock::duration(least_work) - (end - start), end);
  if (failure) std::rethrow_exception(failure);
  return true;
}

#endif

}  // namespace

constinit thread_local bool detail::works_alone = false;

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

void detail::run_stages(int stages, int parts, RunStage run, const void* context) {
#ifdef _OPENMP
  if (run_on_team(stages, parts, run, context)) return;
#endif
  for (int stage = 0; stage < stages; ++stage) {
    for (int part = 0; part < parts; ++part) run(context, stage, part);
  }
}

}  // namespace gradus
