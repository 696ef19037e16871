// Tensors in a few words, for pictures and explanations.
#pragma once

#include <cstdint>
#include <gradus/tensor.hpp>
#include <string>

namespace gradus::detail {

// Four significant digits.
std::string short_number(double number);

struct Summary {
  static constexpr std::int64_t most_in_full = 9;

  explicit Summary(const Tensor& t);

  // "0.5", "[[1, 2], [3, 4]]" or, for a larger tensor, "mean 0.1, sd 2".
  std::string text;
  bool is_in_full;
  std::int64_t nans = 0, infinities = 0;
  double least = 0, most = 0;  // of the finite elements

  // "", or what is amiss: "NaN", "infinite" and, in a gradient, "vanishing" or "exploding".
  [[nodiscard]] const char* value_warning() const;
  [[nodiscard]] const char* gradient_warning() const;
};

}  // namespace gradus::detail
