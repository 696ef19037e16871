// The comparisons, and the wording of their complaints.
#include "support/outcome.hpp"

#include <algorithm>
#include <cmath>
#include <ostream>

namespace gradus::test {

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << (outcome ? "true" : outcome.complaint);
}

bool is_near(double got, double want, double tolerance) {
  if (got == want) return true;
  if (!std::isfinite(want)) return std::isnan(got) && std::isnan(want);
  return std::abs(got - want) <= tolerance * std::max(1.0, std::abs(want));
}

Outcome near(const Tensor& got, const std::vector<double>& want, double tolerance) {
  const std::vector<double> values = got.to_vector<double>();
  if (values.size() != want.size()) {
    return {fmt::format("{} elements, not {}", values.size(), want.size())};
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!is_near(values[i], want[i], tolerance)) {
      return {fmt::format("element {} of {} is {}, not {} (tolerance {})", i, got.shape(),
                          values[i], want[i], tolerance)};
    }
  }
  return {};
}

Outcome near(const Tensor& got, std::initializer_list<double> want, double tolerance) {
  return near(got, std::vector(want), tolerance);
}

Outcome near(const Tensor& got, const Tensor& want, double tolerance) {
  if (got.shape() != want.shape() || got.dtype() != want.dtype()) {
    return {fmt::format("{} {}, not {} {}", got.dtype(), got.shape(), want.dtype(), want.shape())};
  }
  return near(got, want.to_vector<double>(), tolerance);
}

Outcome equal(const Tensor& got, const std::vector<double>& want) { return near(got, want, 0); }

Outcome equal(const Tensor& got, std::initializer_list<double> want) { return near(got, want, 0); }

Outcome equal(const Tensor& got, const Tensor& want) { return near(got, want, 0); }

Outcome contains(std::string_view text, Words words) {
  for (const std::string_view word : words) {
    if (text.find(word) == std::string_view::npos) {
      return {fmt::format("no \"{}\" in: {}", word, text)};
    }
  }
  return {};
}

Outcome throws(const std::function<void()>& action, Words words) {
  try {
    action();
  } catch (const Error& error) {
    return contains(error.what(), words);
  }
  return {"no error was thrown"};
}

}  // namespace gradus::test
