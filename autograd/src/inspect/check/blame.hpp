// Finding out why a function's gradient is wrong.
#pragma once

#include <string>

#include "inspect/check/comparison.hpp"

namespace gradus::detail {

struct Blame {
  std::string op;  // the one whose backward rule is wrong, or "" if there is none
  std::string account;
};

// Checks the ops of the function one at a time, each on the inputs that it had.
Blame find_blame(Sandbox& sandbox);

// Such as `w[1, 2] = 0.5: backward gives 2.001, finite differences 2 ± 1e-12`.
std::string describe(const SlopeFinding& finding, std::string_view name, const Shape& shape);

// Whether `a` is the more blatant mismatch.
bool is_worse(const SlopeFinding& a, const SlopeFinding& b);

}  // namespace gradus::detail
