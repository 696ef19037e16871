// From values to places along an axis, and the round numbers that mark it.
#pragma once

#include <gradus/plot.hpp>
#include <string>
#include <vector>

namespace gradus::detail {

class Scale {
 public:
  struct Tick {
    double fraction;
    std::string label;
  };

  struct Options {
    bool log = false;
    bool reversed = false;
    bool whole_ticks = false;  // the axis counts things, and has no tick at 0.5
    double margin = 0;         // room at each end, as a fraction of the values' span
  };

  // Spans those of `values` that it can show. It has a length even if they do not.
  Scale(const std::vector<double>& values, Options options);

  // 0 at the axis's start and 1 at its end; NaN for a value that it cannot show.
  [[nodiscard]] double fraction(double value) const;

  [[nodiscard]] std::vector<Tick> ticks() const;

 private:
  [[nodiscard]] double position(double value) const;
  [[nodiscard]] std::vector<Tick> round_ticks(double low, double high) const;
  [[nodiscard]] std::vector<Tick> decade_ticks() const;

  Options options_;
  double low_ = 0, high_ = 0;  // positions
};

}  // namespace gradus::detail
