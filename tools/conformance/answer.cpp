// Answers each line of the standard input, a call of an op, with its results and gradients.
//
// A call is a name, a list of integers and a list of tensors. An answer is "error" and a message,
// or "ok" and two lists of tensors: the results, and the gradient by each float input.
#include "ops.hpp"
#include "wire.hpp"

namespace {

using namespace conformance;

// The gradients of the results, with element i of each weighted by 1/2 + i/8.
Tensors gradients(const Tensors& results, Tensors inputs) {
  Tensor total(0);
  for (const Tensor& y : results) {
    if (y.requires_grad()) total += sum(flatten(y) * (arange(y.numel(), y.dtype()) / 8 + 0.5));
  }
  if (!total.requires_grad()) return {};
  std::erase_if(inputs, [](const Tensor& x) { return !x.requires_grad(); });
  return grad(total, inputs);
}

}  // namespace

int main() try {
  for (std::string name; std::cin >> name;) {
    const conformance::Integers integers = read_list(read_integer);
    const Tensors inputs = read_list(read_tensor);
    try {
      const Tensors results = op_named(name)(inputs, integers);
      fmt::print("ok {} {}\n", written(results), written(gradients(results, inputs)));
    } catch (const Error& error) {
      fmt::print("error {}\n", error.what());
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "cannot answer: " << error.what() << '\n';
  return 1;
}
