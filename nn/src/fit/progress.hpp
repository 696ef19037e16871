// One epoch's line of output.
#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

namespace gradus::detail {

// A terminal sees the line grow, and a log gets only its last state.
class ProgressLine {
 public:
  ProgressLine(std::int64_t epoch, std::int64_t epochs, std::int64_t steps)
      : title_(fmt::format("epoch {:{}}/{}", epoch, fmt::formatted_size("{}", epochs), epochs)),
        steps_(steps) {}

  void advance(std::int64_t steps_done, double mean_loss) {
    done_ = steps_done;
    if (on_terminal_ && filled(done_) > filled(done_ - 1)) print(mean_loss, "");
  }

  void finish(double mean_loss, std::string_view remarks) const {
    print(mean_loss, fmt::format("{}\n", remarks));
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::int64_t width = 20;

  [[nodiscard]] std::int64_t filled(std::int64_t steps) const { return width * steps / steps_; }

  void print(double mean_loss, std::string_view ending) const {
    const std::chrono::duration<double> elapsed = Clock::now() - start_;
    fmt::print("{}{} [{:<{}}] {:.1f} s  loss {:.4f}{}", on_terminal_ ? "\r\x1b[K" : "", title_,
               std::string(filled(done_), '#'), width, elapsed.count(), mean_loss, ending);
    std::fflush(stdout);
  }

  std::string title_;
  std::int64_t steps_;
  std::int64_t done_ = 0;
  bool on_terminal_ = isatty(STDOUT_FILENO) != 0;
  Clock::time_point start_ = Clock::now();
};

}  // namespace gradus::detail
