// The arguments that are hardest for a pointwise kernel, and error in units in the last place.
#include "op_table/ulp.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>
#include <utility>

namespace gradus::test {
namespace {

struct Format {
  double smallest;
  double smallest_normal;
  double largest;
  double epsilon;
};

Format format_of(DType dtype) {
  const auto read = []<class Limits>(Limits) -> Format {
    return {Limits::denorm_min(), Limits::min(), Limits::max(), Limits::epsilon()};
  };
  return dtype == f32 ? read(std::numeric_limits<float>()) : read(std::numeric_limits<double>());
}

double rounded_to(DType dtype, Real value) {
  return dtype == f32 ? static_cast<float>(value) : static_cast<double>(value);
}

}  // namespace

std::vector<double> special_values(DType dtype) {
  const Format format = format_of(dtype);
  std::vector<double> values{not_a_number, 1.5};
  for (const double size :
       {infinity, 0.0, format.smallest, format.smallest_normal - format.smallest,
        format.smallest_normal, format.largest, 0.5, 1.0, 2.0, 3.0, 1e-20, 1e20,
        std::log(format.largest), std::log(format.smallest)}) {
    values.insert(values.end(), {rounded_to(dtype, size), -rounded_to(dtype, size)});
  }
  return values;
}

std::vector<double> wide_sample(DType dtype, std::size_t count, std::uint64_t seed) {
  const Format format = format_of(dtype);
  std::mt19937_64 bits(seed);
  const auto uniform = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(bits);
  };
  const auto between_powers = [&](double low, double high) {
    return std::exp2(uniform(std::log2(low), std::log2(high)));
  };
  const std::array<std::function<double()>, 7> sizes{
      [&] { return between_powers(format.smallest, format.largest); },
      [&] { return between_powers(1e-9, 1e9); },
      [&] { return uniform(0, 2); },
      [&] { return uniform(0, 25); },
      [&] { return uniform(0, -1.05 * std::log(format.smallest)); },  // to where exp gives out
      [&] { return 1 + uniform(-1, 1) * between_powers(format.epsilon, 0.5); },    // log's zero
      [&] { return std::round(between_powers(1, 1e7)) * std::numbers::pi / 2; }};  // sin's, cos's

  std::vector<double> values = special_values(dtype);
  while (values.size() < count) {
    const double size = sizes.at(values.size() % sizes.size())();
    values.push_back(rounded_to(dtype, bits() % 2 == 0 ? size : -size));
  }
  std::ranges::shuffle(values, bits);
  return values;
}

bool is_accurate(double got, Real want, DType dtype, Accuracy accuracy) {
  const double nearest = rounded_to(dtype, want);
  if (!std::isfinite(nearest)) return is_near(got, nearest, 0);
  if (got == 0 && nearest == 0) {
    return accuracy >= Accuracy::either_zero || std::signbit(got) == std::signbit(nearest);
  }
  const Format format = format_of(dtype);
  const double size =
      std::max(std::abs(nearest), accuracy == Accuracy::absolute ? 1 : format.smallest_normal);
  const bool is_rounded = accuracy == Accuracy::rounded || accuracy == Accuracy::either_zero;
  const Real ulp = std::ldexp(Real{format.epsilon}, std::ilogb(size));
  return std::abs(got - want) <= (is_rounded ? 0.5 : 4) * ulp;
}

ExactValues::ExactValues(const Formula& formula, Arrays arguments)
    : accuracy_(formula.accuracy), arguments_(std::move(arguments)) {
  std::vector<Real> each(arguments_.size());
  for (std::size_t i = 0; i < arguments_.front().values.size(); ++i) {
    for (std::size_t j = 0; j < each.size(); ++j) each[j] = arguments_[j].values[i];
    values_.push_back(formula.value(each));
  }
}

Outcome ExactValues::match(const Tensor& got) const {
  const std::vector<double> results = got.to_vector<double>();
  const DType dtype = got.dtype();
  if (results.size() != values_.size()) return {fmt::format("the shape is {}", got.shape())};
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (is_accurate(results[i], values_[i], dtype, accuracy_)) continue;
    std::vector<double> at;
    for (const Array& argument : arguments_) at.push_back(argument.values[i]);
    return {fmt::format("at {}, element {} of {} is {}, not {}", at, i, got.shape(), results[i],
                        values_[i])};
  }
  return {};
}

}  // namespace gradus::test
