// Each collective call as an exchange that starts with an agreement.
#include "collectives.hpp"

#include <algorithm>
#include <gradus/exchange.hpp>
#include <gradus/extend.hpp>

#include "job.hpp"

namespace gradus::detail {
namespace {

Tensor collective(const Tensor& t, std::string action, const extend::Exchange& how) {
  if (job::size() == 1) return detach(t);
  return extend::exchange(t, shared_turn(),
                          [action = std::move(action), how](auto own, auto result) {
                            job::agree_on(action);
                            how(own, result);
                          });
}

}  // namespace

const Tensor& shared_turn() {
  static const Tensor turn = extend::buffer(Tensor(0.0), "turn");
  return turn;
}

Tensor summed_over_ranks(const Tensor& t, std::string action) {
  const DType dtype = std::max(t.dtype(), i64);
  return collective(t.to(dtype), std::move(action),
                    [dtype](auto own, auto total) { job::sum(own, total, dtype); });
}

Tensor from_first_rank(const Tensor& t, std::string action) {
  return collective(t, std::move(action), [](auto own, auto result) {
    if (job::rank() == 0) std::ranges::copy(own, result.begin());
    job::broadcast(result);
  });
}

std::string form_of(const Tensor& t) { return fmt::format("{} {}", t.dtype(), t.shape()); }

std::string forms_of(std::span<const nn::NamedTensor> tensors) {
  std::string lines;
  for (const auto& [name, t] : tensors)
    lines += fmt::format("\nhas \"{}\" as {}", name, form_of(t));
  return lines;
}

}  // namespace gradus::detail
