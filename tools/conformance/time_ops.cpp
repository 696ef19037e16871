// Answers each line of the standard input, a call of an op, with the least microseconds that it
// takes, and that it takes together with its gradients.
//
// A call is a name, a list of integers and a list of inputs. An input is the path of a .npy file,
// and 1 to transpose it or 0.
#include <chrono>
#include <gradus/io.hpp>

#include "ops.hpp"
#include "wire.hpp"

namespace conformance {
namespace {

Tensor read_input() {
  const Tensor t = load_npy(read_word());
  const Tensor leaf = is_floating(t.dtype()) ? variable(t) : t;
  return read_integer() != 0 ? transpose(leaf) : leaf;
}

// The best of three batches, each at least half a millisecond long.
double least_us(const auto& call) {
  const auto us = [&](int calls) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) call();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
        .count();
  };
  call();
  int calls = 1;
  double first = 0;
  while ((first = us(calls)) < 500) calls *= 4;
  return std::min({first, us(calls), us(calls)}) / calls;
}

double forward_us(const Op& op, const Tensors& inputs, const Integers& integers) {
  const NoGrad no_grad;
  return least_us([&] { op(inputs, integers); });
}

// 0 if the op has no gradient.
double both_ways_us(const Op& op, const Tensors& inputs, const Integers& integers) {
  const Tensor first = op(inputs, integers)[0];
  if (!first.requires_grad()) return 0;
  const Tensor upstream = randn_like(first);
  Tensors tracked = inputs;
  std::erase_if(tracked, [](const Tensor& x) { return !x.requires_grad(); });
  const auto f = [&](const Tensors& own) {
    Tensors all = inputs;
    auto next = own.begin();
    for (Tensor& x : all) x = x.requires_grad() ? *next++ : x;
    return op(all, integers)[0];
  };
  for (Tensor& x : tracked) x = detach(x);
  return least_us([&] { vjp(f, tracked, upstream); });
}

}  // namespace
}  // namespace conformance

int main() {
  using namespace conformance;
  for (std::string name; std::cin >> name;) {
    const Op op = op_named(name);
    const conformance::Integers integers = read_list(read_integer);
    const Tensors inputs = read_list(read_input);
    fmt::print("{} {}\n", forward_us(op, inputs, integers), both_ways_us(op, inputs, integers));
  }
}
