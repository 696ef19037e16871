// Comparisons that can say why they failed. They need no test framework.
#pragma once

#include <functional>
#include <gradus/autograd.hpp>
#include <initializer_list>
#include <iosfwd>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace gradus::test {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// True unless it holds a complaint, which a failed `CHECK(outcome)` prints.
struct Outcome {
  std::string complaint;

  explicit operator bool() const { return complaint.empty(); }
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// Whether two numbers are within `tolerance`, which is absolute below 1 and relative above it.
/// NaN matches only NaN, and an infinity only itself.
bool is_near(double got, double want, double tolerance);

/// Whether the elements of `got`, in row-major order, are each near those of `want`.
Outcome near(const Tensor& got, const std::vector<double>& want, double tolerance = 1e-12);
Outcome near(const Tensor& got, std::initializer_list<double> want, double tolerance = 1e-12);

/// The same against a tensor, whose shape and dtype must match too.
Outcome near(const Tensor& got, const Tensor& want, double tolerance = 1e-12);

/// `near` with no tolerance.
Outcome equal(const Tensor& got, const std::vector<double>& want);
Outcome equal(const Tensor& got, std::initializer_list<double> want);
Outcome equal(const Tensor& got, const Tensor& want);

using Words = std::initializer_list<std::string_view>;

/// Whether `text` has every one of `words` in it.
Outcome contains(std::string_view text, Words words);

/// Whether `action` throws a `gradus::Error` whose message has every one of `words` in it.
Outcome throws(const std::function<void()>& action, Words words);

}  // namespace gradus::test
