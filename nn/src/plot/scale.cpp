// From values to places along an axis, and the round numbers that mark it.
#include "plot/scale.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "plot/svg.hpp"

namespace gradus::detail {
namespace {

constexpr double most_intervals = 8;

// A linear axis works in eighths of its values, so that the span of any two doubles is finite.
constexpr double headroom = 8;

// The least of 1, 2 and 5 times a power of ten that is at least `least`.
double round_step(double least) {
  const double power = std::pow(10.0, std::floor(std::log10(least)));
  for (const double multiple : {1, 2, 5}) {
    if (multiple * power >= least) return multiple * power;
  }
  return 10 * power;
}

// The multiples of `step` from `low` to `high`, with a little grace for rounding at the ends.
std::vector<double> multiples(double step, double low, double high) {
  const auto first = std::llround(std::ceil(low / step - 1e-9));
  const auto last = std::llround(std::floor(high / step + 1e-9));
  std::vector<double> found;
  for (auto n = first; n <= last; ++n) found.push_back(static_cast<double>(n) * step);
  return found;
}

std::string power_of_ten(double exponent) {
  constexpr std::array digits = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  std::string text = "10";
  for (const char c : std::to_string(std::lround(exponent))) {
    text += c == '-' ? "⁻" : digits.at(c - '0');
  }
  return text;
}

}  // namespace

Scale::Scale(const std::vector<double>& values, Options options) : options_(options) {
  std::vector<double> positions;
  for (const double value : values) {
    if (!std::isnan(position(value))) positions.push_back(position(value));
  }
  if (!positions.empty()) {
    low_ = std::ranges::min(positions);
    high_ = std::ranges::max(positions);
  }

  // Values that differ only by rounding count as one, which goes in the middle.
  const double size = std::max(std::abs(low_), std::abs(high_));
  double margin = options.margin * (high_ - low_);
  if (options.log && high_ - low_ < 1e-9) {
    margin = 1;
  } else if (high_ - low_ <= std::max(1e-12 * size, 1e-300)) {
    margin = size > 1e-290 ? size / 10 : position(1);
  }
  low_ -= margin;
  high_ += margin;
}

double Scale::position(double value) const {
  const double result = options_.log ? std::log10(value) : value / headroom;
  return std::isfinite(result) ? result : std::numeric_limits<double>::quiet_NaN();
}

double Scale::fraction(double value) const {
  const double along = (position(value) - low_) / (high_ - low_);
  return options_.reversed ? 1 - along : along;
}

std::vector<Scale::Tick> Scale::ticks() const {
  std::vector<Tick> found;
  if (!options_.log) {
    found = round_ticks(low_ * headroom, high_ * headroom);
  } else if (high_ - low_ < 0.8) {
    found = round_ticks(std::pow(10.0, low_), std::pow(10.0, high_));
  } else {
    found = decade_ticks();
  }
  std::erase_if(found, [](const Tick& tick) { return !(std::abs(tick.fraction - 0.5) < 0.501); });
  return found;
}

std::vector<Scale::Tick> Scale::round_ticks(double low, double high) const {
  low = std::max(low, std::numeric_limits<double>::lowest());
  high = std::min(high, std::numeric_limits<double>::max());
  const double least_step = options_.whole_ticks ? 1 : std::numeric_limits<double>::min();
  const double step =
      round_step(std::max(high / most_intervals - low / most_intervals, least_step));

  // Enough digits to tell neighbours apart, and an exponent only where zeros would crowd.
  const double size = std::max({std::abs(low), std::abs(high), step});
  const int last_digit = static_cast<int>(std::floor(std::log10(step) + 1e-9));
  const int digits = static_cast<int>(std::floor(std::log10(size))) - last_digit + 1;
  const std::string number_format = size < 1e6 && size >= 1e-3
                                        ? fmt::format("{{:.{}f}}", std::max(0, -last_digit))
                                        : fmt::format("{{:.{}g}}", std::max(1, digits));
  std::vector<Tick> found;
  for (const double value : multiples(step, low, high)) {
    found.push_back({fraction(value), signed_text(value, number_format)});
  }
  return found;
}

std::vector<Scale::Tick> Scale::decade_ticks() const {
  std::vector<Tick> found;
  const double step = round_step(std::max((high_ - low_) / most_intervals, 1.0));
  for (const double exponent : multiples(step, low_ - 1, high_)) {
    const double power = std::pow(10.0, exponent);
    if (high_ - low_ > 2.2) {
      found.push_back({fraction(power), power_of_ten(exponent)});
    } else {
      for (const double value : {power, 2 * power, 5 * power}) {
        found.push_back({fraction(value), signed_text(value, "{:g}")});
      }
    }
  }
  return found;
}

}  // namespace gradus::detail
