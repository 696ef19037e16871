// Dropout.
#include <gradus/nn/dropout.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/random.hpp>

#include "checks.hpp"

namespace gradus::nn {

Tensor dropout(const Tensor& x, double p, bool training, Location where) {
  const extend::Call call("dropout", where);
  detail::require_fraction("p", p);
  detail::require_floating("the input", x.dtype());
  if (!training || p == 0) return x;
  return gradus::where(rand_like(x) >= p, x * (p < 1 ? 1 / (1 - p) : 0), 0);
}

Dropout::Dropout(double p, Location where) : p_(p) {
  const extend::Call call("Dropout", where);
  detail::require_fraction("p", p);
}

Tensor Dropout::forward(const Tensor& x) const {
  const extend::Call call("Dropout");
  return dropout(x, p_, is_training());
}

std::string Dropout::describe() const { return fmt::format("Dropout({})", p_); }

}  // namespace gradus::nn
