// The conditions under which an example is run, and how its results are judged.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "op_table/samples.hpp"
#include "support/outcome.hpp"

namespace gradus::test {

/// A SIMD target, a thread count, and the layouts of the first input and of the others.
struct Conditions {
  std::string target = simd_target();
  int threads = 1;
  Layout first = Layout::contiguous;
  Layout others = Layout::contiguous;

  [[nodiscard]] Tensors laid_out(Tensors inputs) const;
};

std::string to_string(const Conditions& conditions);

/// Whether an example is large enough for threads, and so too slow to repeat freely.
bool is_large(const Example& example);

/// Every layout on every SIMD target. For a large example, every layout on the best target and
/// each other target once, with both one thread and several; under sanitizers, two of these.
std::vector<Conditions> conditions_for(const Example& example);

/// Whether `got` is `want`, in `dtype`, with no element further off than `tolerance` times the
/// largest one. A sum that cancels keeps the rounding error of its terms, so a result that is
/// smaller than `term_size` is judged as if it were that large.
Outcome agrees(const Tensor& got, const Array& want, DType dtype, double tolerance,
               double term_size);

/// The size of the terms in an example's results: about 1, or 1/n where n elements are averaged.
double term_size(const Example& example);

/// The largest finite magnitude in `array`.
double largest(const Array& array);

/// The derivative of `f` at `point` along `direction`, by a five-point central difference.
Arrays finite_difference(const std::function<Arrays(const Arrays&)>& f, const Arrays& point,
                         const Arrays& direction);

/// Whether gradient · direction = upstream · slope, where `slope` is the derivative of the result
/// along `direction`. For random vectors, one wrong element of the gradient breaks the equality.
Outcome are_adjoint(const Array& gradient, const Array& direction, const Array& upstream,
                    const Array& slope);

}  // namespace gradus::test
