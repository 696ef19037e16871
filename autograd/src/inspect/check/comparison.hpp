// Comparing a function's gradients with its finite differences, slope by slope.
#pragma once

#include <vector>

#include "inspect/check/difference.hpp"
#include "inspect/check/sandbox.hpp"

namespace gradus::detail {

struct Finding {
  static constexpr Index random_direction = -1;

  std::size_t parameter;
  Index element;
  double value;  // of that element
  Slope slope;
  bool is_weighted = false;  // several outputs moved, and the slope is that of their weighted sum
};

// The function is reduced to one number, the sum of its outputs under random weights of both signs.
class Comparison {
 public:
  explicit Comparison(Sandbox& sandbox);

  [[nodiscard]] bool has_nan() const { return has_nan_; }
  [[nodiscard]] bool is_repeatable() const { return is_repeatable_; }
  [[nodiscard]] bool has_outputs() const;

  // Every element of small parameters, and random directions through large ones.
  std::vector<Finding> compare_all();

  Finding compare_element(std::size_t parameter, Index element);

 private:
  using Direction = std::vector<double>;

  Change change_at(std::size_t parameter, const std::vector<double>& values, double sensitivity);
  Change change_along(std::size_t parameter, const Direction& direction, double t);
  [[nodiscard]] double claim_along(std::size_t parameter, const Direction& direction) const;
  Direction random_direction(std::size_t parameter, bool relative);
  void compare_directions(std::size_t parameter, std::vector<Finding>& findings);
  Index worst_element(std::size_t parameter, Direction direction, double step);
  double random_weight();

  Sandbox& sandbox_;
  std::vector<std::vector<double>> values_, gradients_;  // by parameter
  std::vector<double> outputs_, weights_;
  std::vector<bool> moved_;  // by output, since the latest element was chosen
  double inner_size_ = 0;
  bool has_nan_ = false;
  bool is_repeatable_ = true;
  std::uint64_t draws_ = 0;
};

}  // namespace gradus::detail
