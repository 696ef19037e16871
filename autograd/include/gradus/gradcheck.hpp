// Checking gradients against finite differences.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <gradus/print.hpp>
#include <gradus/tensor.hpp>
#include <string>
#include <vector>

namespace gradus {

/// The outcome of a check. It is inconclusive where there was nothing to compare, as with NaN.
enum class Verdict : std::uint8_t { pass, fail, inconclusive };

std::string_view to_string(Verdict verdict);

/// What `gradcheck` found. It prints as a short account.
struct GradcheckReport {
  Verdict verdict = Verdict::inconclusive;
  std::int64_t compared = 0;    ///< Slopes compared, by one element or along a random direction.
  std::int64_t mismatches = 0;  ///< Those that differ by more than the differences' own error.
  std::int64_t kinks = 0;       ///< Those that differ between the two sides of the point.
  std::string op_at_fault;      ///< On a failure, the op whose backward rule is wrong, if one is.
  std::vector<std::string> findings;  ///< The worst mismatch, its cause and the first kinks.

  [[nodiscard]] bool ok() const { return verdict == Verdict::pass; }
};

std::string to_string(const GradcheckReport& report);

/// Checks the gradients of `closure()`, of any shape, by each of `parameters` that is not frozen.
/// It computes in f64, and leaves the model, its gradients and the random stream as they were.
GradcheckReport gradcheck(const std::function<Tensor()>& closure,
                          const std::vector<Tensor>& parameters,
                          Location where = Location::current());

/// The same for the first and the second derivatives.
GradcheckReport gradgradcheck(const std::function<Tensor()>& closure,
                              const std::vector<Tensor>& parameters,
                              Location where = Location::current());

namespace detail {

using TensorFunction = std::function<Tensor(const std::vector<Tensor>&)>;
GradcheckReport check_function(int order, const TensorFunction& f,
                               const std::vector<Operand>& inputs);

template <class F, std::size_t... i>
TensorFunction taking_a_vector(F& f, std::index_sequence<0, i...> /*positions*/) {
  return [&f](const std::vector<Tensor>& inputs) -> Tensor { return f(inputs[0], inputs[i]...); };
}

}  // namespace detail

/// Checks the gradients of `f(inputs...)` by each floating-point input.
template <class F, std::same_as<Tensor>... Rest>
  requires std::invocable<F&, const Tensor&, const Rest&...>
GradcheckReport gradcheck(F f, const Operand& first, const Rest&... rest) {
  return detail::check_function(1,
                                detail::taking_a_vector(f, std::index_sequence_for<F, Rest...>()),
                                {first, Operand(rest, first.where)...});
}

/// The same for the first and the second derivatives.
template <class F, std::same_as<Tensor>... Rest>
  requires std::invocable<F&, const Tensor&, const Rest&...>
GradcheckReport gradgradcheck(F f, const Operand& first, const Rest&... rest) {
  return detail::check_function(2,
                                detail::taking_a_vector(f, std::index_sequence_for<F, Rest...>()),
                                {first, Operand(rest, first.where)...});
}

template <>
inline constexpr bool detail::prints_as_text<Verdict> = true;
template <>
inline constexpr bool detail::prints_as_text<GradcheckReport> = true;

}  // namespace gradus
