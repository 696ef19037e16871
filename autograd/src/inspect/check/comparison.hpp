// Comparing a function's gradients with its finite differences, slope by slope.
#pragma once

#include <span>
#include <vector>

#include "inspect/check/difference.hpp"
#include "inspect/check/sandbox.hpp"

namespace gradus::detail {

struct SlopeFinding {
  static constexpr Index random_direction = -1;

  std::size_t parameter;
  Index element;
  double value;  // of that element
  Slope slope;
  bool is_weighted = false;  // several outputs moved, and the slope is that of their weighted sum
  std::size_t others = 0;    // how many of the next parameters the direction moves too
};

// The function is reduced to one number, the sum of its outputs under random weights of both signs.
class Comparison {
 public:
  explicit Comparison(Sandbox& sandbox);

  [[nodiscard]] bool has_nan() const { return has_nan_; }
  [[nodiscard]] bool is_repeatable() const { return is_repeatable_; }
  [[nodiscard]] bool has_outputs() const;

  // Every element of small parameters, and random directions through large ones.
  std::vector<SlopeFinding> compare_all();

  SlopeFinding compare_element(std::size_t parameter, Index element);

 private:
  using Direction = std::vector<double>;

  // Neighbouring parameters that move together, with their elements end to end.
  struct Group {
    std::size_t first, count;
    std::vector<double> values, gradients;
  };

  [[nodiscard]] Group group_of(std::size_t first, std::size_t count) const;
  Change change_at(const Group& group, std::span<const double> values, double sensitivity);
  Change change_along(const Group& group, const Direction& direction, double t);
  static double claim_along(const Group& group, const Direction& direction);
  Direction random_direction(const Group& group, bool relative);
  void compare_directions(const Group& group, std::vector<SlopeFinding>& findings);
  SlopeFinding compare_worst(const Group& group, const Direction& direction, double step);
  double random_weight();

  Sandbox& sandbox_;
  std::vector<std::vector<double>> values_, gradients_;  // by parameter
  std::vector<double> outputs_, weights_;
  std::vector<bool> moved_;  // by output, since the latest element was chosen
  // How far the result would move if the worst intermediate were off by its own size. A result that
  // cancels is much smaller than this, but carries its rounding.
  double inner_size_ = 0;
  bool has_nan_ = false;
  bool is_repeatable_ = true;
  std::uint64_t draws_ = 0;
};

}  // namespace gradus::detail
