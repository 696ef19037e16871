// Checking and printing the settings of layers. Checks fail in the current Call.
#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <gradus/create.hpp>
#include <gradus/extend.hpp>
#include <gradus/nn/init.hpp>
#include <string>

#include "checks.hpp"

namespace gradus::detail {

// A setting of a window, once for each of its 1 or 2 axes.
inline std::vector<std::int64_t> for_each_axis(std::string_view name, const Integers& setting,
                                               int axes, std::int64_t least) {
  const auto given = setting.values();
  if (given.size() != 1 && std::ssize(given) != axes) {
    extend::fail("{} must be one integer{}, but has {}", name, axes == 1 ? "" : " or two",
                 given.size());
  }
  std::vector<std::int64_t> all(axes, given.front());
  all.back() = given.back();
  require_at_least(name, std::ranges::min(all), least);
  return all;
}

// "3" or "3x5".
inline std::string size_text(std::span<const std::int64_t> sizes) {
  return fmt::format("{}", fmt::join(sizes, "x"));
}

// ", stride 2", or nothing for the usual value.
inline std::string setting_text(std::string_view name, const Integers& setting,
                                std::int64_t usual) {
  const auto values = setting.values();
  if (std::ranges::count(values, usual) == std::ssize(values)) return "";
  return fmt::format(", {} {}", name, size_text(values));
}

// Uniform within 1 / sqrt(fan) of zero, which is how most of PyTorch's parameters start.
inline Tensor start_uniform(const Tensor& parameter, std::int64_t fan) {
  const double bound = fan > 0 ? 1 / std::sqrt(static_cast<double>(fan)) : 0;
  return nn::init::uniform_(parameter, -bound, bound);
}

}  // namespace gradus::detail
