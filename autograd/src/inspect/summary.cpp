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
  nans = std::ssize(values);
  std::erase_if(values, [](double value) { return std::isnan(value); });
  nans -= std::ssize(values);
  infinities =
      static_cast<std::int64_t>(std::erase_if(values, [](double v) { return std::isinf(v); }));
  if (!values.empty()) {
    least = std::ranges::min(values);
    most = std::ranges::max(values);
  }
  if (is_in_full) return;

  const auto count = static_cast<double>(values.size());
  double mean = 0;
  double variance = 0;
  for (const double value : values) mean += value / count;
  for (const double value : values) variance += (value - mean) * (value - mean) / count;
  text = values.empty()  ? "none finite"
         : least == most ? "all " + short_number(most)
                         : fmt::format("mean {:.3g}, sd {:.3g}", mean, std::sqrt(variance));
  if (nans + infinities > 0 && least == most && !values.empty()) text = short_number(most);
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
