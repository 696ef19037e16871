// Computes a Summary.
#include "inspect/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

namespace gradus::detail {
namespace {

// A gradient whose largest element is outside these bounds stands out.
constexpr double vanishing = 1e-6;
constexpr double exploding = 1e4;

std::string nested(std::span<const double> values, std::span<const std::int64_t> sizes) {
  if (sizes.empty()) return short_number(values[0]);
  std::string text = "[";
  for (std::int64_t i = 0; i < sizes[0] && !values.empty(); ++i) {
    const std::size_t each = values.size() / sizes[0];
    text += (i > 0 ? ", " : "") + nested(values.subspan(i * each, each), sizes.subspan(1));
  }
  return text + ']';
}

// Computed in units of the `largest` size, so that no square overflows or underflows.
std::string mean_and_deviation(std::span<const double> values, double largest) {
  const double shrink = std::ldexp(1.0, -std::clamp(std::ilogb(largest), -1000, 1000));
  const auto count = static_cast<double>(values.size());
  double total = 0;
  for (const double value : values) total += value * shrink;
  const double mean = total / count;
  double squares = 0;
  for (const double value : values) squares += (value * shrink - mean) * (value * shrink - mean);
  return fmt::format("mean {:.3g}, sd {:.3g}", mean / shrink, std::sqrt(squares / count) / shrink);
}

}  // namespace

std::string short_number(double number) {
  if (std::isnan(number)) return "NaN";
  // Labels and counts keep all their digits.
  const bool is_whole = number == std::trunc(number) && std::abs(number) < 1e7;
  return fmt::format("{:.{}g}", number + 0.0, is_whole ? 7 : 4);
}

Summary::Summary(const Tensor& t) : is_in_full(t.numel() <= most_in_full) {
  std::vector<double> values = t.to_vector<double>();
  if (is_in_full) text = nested(values, t.shape());
  nans = std::ranges::count_if(values, [](double value) { return std::isnan(value); });
  infinities = -nans + static_cast<std::int64_t>(std::erase_if(
                           values, [](double value) { return !std::isfinite(value); }));
  if (!values.empty()) least = most = values.front();
  for (const double value : values) {
    least = std::min(least, value);
    most = std::max(most, value);
  }
  if (is_in_full) return;

  text = values.empty()           ? "none finite"
         : least != most          ? mean_and_deviation(values, std::max(-least, most))
         : nans + infinities == 0 ? "all " + short_number(most)
                                  : short_number(most);
  if (nans > 0) text += fmt::format(", {} NaN", nans);
  if (infinities > 0) text += fmt::format(", {} inf", infinities);
}

const char* Summary::value_warning() const {
  return nans > 0 ? "NaN" : infinities > 0 ? "infinite" : "";
}

const char* Summary::gradient_warning() const {
  if (nans + infinities > 0) return value_warning();
  const double largest = std::max(-least, most);
  return largest > exploding ? "exploding" : largest > 0 && largest < vanishing ? "vanishing" : "";
}

}  // namespace gradus::detail
