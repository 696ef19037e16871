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

/// What `gradcheck` found. It prints as a short account.
struct GradcheckReport {
  Verdict verdict = Verdict::inconclusive;
  std::int64_t compared = 0;          ///< How many derivatives were compared.
  std::int64_t kinks = 0;             ///< How many had different slopes on their two sides.
  std::vector<std::string> findings;  ///< The worst mismatch and the first kinks, in words.

  [[nodiscard]] bool ok() const { return verdict == Verdict::pass; }
};

std::string to_string(const GradcheckReport& report);

/// Checks the gradients of `closure()`, of any shape, by each of `parameters`. It computes in f64,
/// and leaves the parameters, their gradients and the random stream as they were.
GradcheckReport gradcheck(const std::function<Tensor()>& closure,
                          const std::vector<Tensor>& parameters,
                          Location where = Location::current());

namespace detail {
GradcheckReport check_function(const std::function<Tensor(const std::vector<Tensor>&)>& f,
                               const std::vector<Operand>& inputs);
}  // namespace detail

/// Checks the gradients of `f(inputs...)` by each floating-point input.
template <class F, std::same_as<Tensor>... Rest>
  requires std::invocable<F&, const Tensor&, const Rest&...>
GradcheckReport gradcheck(F f, const Operand& first, const Rest&... rest) {
  const auto spread = [&](const std::vector<Tensor>& inputs) -> Tensor {
    return [&]<std::size_t... i>(std::index_sequence<i...>) {
      return f(inputs[i]...);
    }(std::make_index_sequence<1 + sizeof...(Rest)>());
  };
  return detail::check_function(spread, {first, Operand(rest, first.where)...});
}

template <>
inline constexpr bool detail::prints_as_text<GradcheckReport> = true;

}  // namespace gradus
