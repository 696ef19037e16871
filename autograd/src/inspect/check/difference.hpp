// Judging one claimed derivative by finite differences, with steps and tolerances of their own.
#pragma once

#include <cstdint>
#include <functional>

namespace gradus::detail {

// f(t) - f(0), and a bound on the error that rounding put into it. NaN outside f's domain.
struct Change {
  double amount;
  double rounding;
};

struct Slope {
  enum Kind : std::uint8_t {
    agrees,
    kink,      // the two sides differ, and the claim lies between them
    odd_kink,  // the two sides differ, and the claim lies outside them
    differs,
    unknown,  // no step gave numbers to compare
  };

  Kind kind = unknown;
  double claimed = 0;
  double measured = 0;  // the mean of the two sides
  double error = 0;     // of `measured`
  double left = 0, right = 0;
  double step = 0;
};

// Compares `claimed` with f'(0). `position` is the number to which t is added: it sets the first
// step, and the last that rounding leaves any sense in.
Slope measure_slope(const std::function<Change(double t)>& f, double claimed, double position);

}  // namespace gradus::detail
