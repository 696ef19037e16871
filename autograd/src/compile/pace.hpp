// Whether a short step runs faster on its team, or with all its shares on the calling thread.
//
// Between cores that share no cache, handing over the weights can cost more than the second core
// saves, and the operating system may move threads at any time. So both ways are timed now and
// then. Either runs the same tasks, and gives the same bits.
#pragma once

#include <chrono>

#include "base/parallel.hpp"
#include "base/scoped.hpp"

namespace gradus::detail {

class Pace {
 public:
  template <class Step>
  void run(const Step& step) {
    const bool is_trial = calls_left_ <= samples;
    const Scoped alone(works_alone, works_alone || is_alone_ != is_trial);
    if (calls_left_-- > 2 * samples) return step();
    const auto start = Clock::now();
    step();
    Clock::duration& best = is_trial ? trial_ : usual_;
    best = std::min(best, Clock::now() - start);
    if (calls_left_ == 0 || (calls_left_ == samples && usual_ > longest)) decide();
  }

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr int samples = 8;  // enough for the first few to fill the caches
  static constexpr int longest_period = 2048;
  static constexpr std::chrono::microseconds longest{200};  // a longer step always gains

  void decide() {
    is_alone_ = usual_ <= longest && is_alone_ != (trial_ < usual_ * 15 / 16);
    usual_ = trial_ = Clock::duration::max();
    calls_left_ = period_ = std::min(2 * period_, longest_period);
  }

  bool is_alone_ = false;
  int period_ = 128;
  int calls_left_ = period_;  // in this period, which ends with samples of each way
  Clock::duration usual_ = Clock::duration::max(), trial_ = usual_;
};

}  // namespace gradus::detail
