// Judges pointwise ops to the last place, on arguments from the whole range of a float type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "op_table/table.hpp"
#include "support/outcome.hpp"

namespace gradus::test {

/// NaN, infinities, zeros, the ends of the subnormal and normal ranges, the edges of overflow in
/// exp, and a few plain numbers. The first eight are the least that any op should meet.
std::vector<double> special_values(DType dtype);

/// `count` numbers of every size and sign, shuffled, with the special values among them.
std::vector<double> wide_sample(DType dtype, std::size_t count, std::uint64_t seed);

/// Whether `got`, a result in `dtype`, keeps the promise of `accuracy` about the exact `want`.
bool is_accurate(double got, Real want, DType dtype, Accuracy accuracy);

/// A formula's exact values, worked out once and then compared with the results of many runs.
class ExactValues {
 public:
  /// `arguments` has one vector for each operand, all of one length.
  ExactValues(const Formula& formula, Arrays arguments);

  [[nodiscard]] Outcome match(const Tensor& got) const;

 private:
  Accuracy accuracy_;
  Arrays arguments_;
  std::vector<Real> values_;
};

}  // namespace gradus::test
