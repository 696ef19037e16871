// Answers each line of the standard input, a call of an op, with the least microseconds that it
// takes, and that it takes together with its gradients.
//
// A call is a name, a list of integers and a list of inputs. An input is the path of a .npy file,
// and 1 to transpose it or 0.
#include <gradus/io.hpp>

#include "least_time.hpp"
#include "ops.hpp"
#include "wire.hpp"

namespace conformance {
namespace {

struct Input {
  [[nodiscard]] Tensor get() const { return is_turned ? transpose(leaf) : leaf; }

  Tensor leaf;
  bool is_turned = false;
};

Input read_input() {
  const Tensor t = load_npy(read_word());
  return {is_floating(t.dtype()) ? variable(t) : t, read_integer() != 0};
}

Tensors tensors_of(const std::vector<Input>& inputs) {
  Tensors tensors;
  for (const Input& input : inputs) tensors.push_back(input.get());
  return tensors;
}

double forward_us(const Op& op, const Tensors& inputs, const Integers& integers) {
  const NoGrad no_grad;
  return least_us([&] { op(inputs, integers); });
}

// 0 if the op has no gradient.
double both_ways_us(const Op& op, const std::vector<Input>& inputs, const Integers& integers) {
  const Tensor first = op(tensors_of(inputs), integers)[0];
  if (!first.requires_grad()) return 0;
  const Tensor upstream = randn(first.shape(), first.dtype());
  return least_us([&] {
    op(tensors_of(inputs), integers)[0].backward(upstream);
    for (const Input& input : inputs) input.leaf.zero_grad();
  });
}

}  // namespace
}  // namespace conformance

int main() {
  using namespace conformance;
  for (std::string name; std::cin >> name;) {
    const Op op = op_named(name);
    const conformance::Integers integers = read_list(read_integer);
    const std::vector<Input> inputs = read_list(read_input);
    fmt::print("{} {}\n", forward_us(op, tensors_of(inputs), integers),
               both_ways_us(op, inputs, integers));
  }
}
