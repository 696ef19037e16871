// Answers each line of the standard input, a call of an op, with its results and gradients.
//
// A list is its length and then its items. A tensor is its dtype, then its shape and its elements
// as lists. A call is a name, a list of integers and a list of tensors. An answer is "error" and a
// message, or "ok" and two lists of tensors: the results, and the gradient by each float input.
#include <fmt/ranges.h>

#include <cstdlib>
#include <iostream>

#include "ops.hpp"

namespace {

using namespace gradus;
using conformance::Tensors;

std::string read_word() {
  std::string word;
  std::cin >> word;
  return word;
}

// Unlike a stream, strtod reads "nan", "inf" and the subnormal numbers.
double read_number() { return std::strtod(read_word().c_str(), nullptr); }
std::int64_t read_integer() { return std::stoll(read_word()); }

template <class Item>
std::vector<Item> read_list(Item (*read_item)()) {
  std::vector<Item> items(read_integer());
  for (Item& item : items) item = read_item();
  return items;
}

Tensor read_tensor() {
  const auto dtype = static_cast<DType>(read_integer());
  const Shape shape = read_list(read_integer);
  const Tensor t = from_span(read_list(read_number), shape).to(dtype);
  return is_floating(dtype) ? variable(t) : t;
}

std::string written(const Tensors& tensors) {
  std::string text = std::to_string(tensors.size());
  for (const Tensor& t : tensors) {
    const Shape shape = t.shape();
    text += fmt::format(" {} {} {} {} {}", static_cast<int>(t.dtype()), shape.rank(),
                        fmt::join(shape, " "), t.numel(), fmt::join(t.to_vector<double>(), " "));
  }
  return text;
}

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
      const Tensors results = conformance::call(name, inputs, integers);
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
