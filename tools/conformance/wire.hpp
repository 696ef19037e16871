// Tensors as text, to and from wire.py. A list is its length and then its items. A tensor is its
// dtype, and then its shape and its elements as lists.
#pragma once

#include <fmt/ranges.h>

#include <cstdlib>
#include <gradus/autograd.hpp>
#include <iostream>
#include <string>
#include <vector>

namespace conformance {

using namespace gradus;
using Tensors = std::vector<Tensor>;

inline std::string read_word() {
  std::string word;
  std::cin >> word;
  return word;
}

// Unlike a stream, strtod reads "nan", "inf" and the subnormal numbers.
inline double read_number() { return std::strtod(read_word().c_str(), nullptr); }
inline std::int64_t read_integer() { return std::stoll(read_word()); }

template <class Item>
std::vector<Item> read_list(Item (*read_item)()) {
  std::vector<Item> items(read_integer());
  for (Item& item : items) item = read_item();
  return items;
}

inline Tensor read_tensor() {
  const auto dtype = static_cast<DType>(read_integer());
  const Shape shape = read_list(read_integer);
  const Tensor t = from_span(read_list(read_number), shape).to(dtype);
  return is_floating(dtype) ? variable(t) : t;
}

inline std::string written(const Tensors& tensors) {
  std::string text = std::to_string(tensors.size());
  for (const Tensor& t : tensors) {
    const Shape shape = t.shape();
    text += fmt::format(" {} {} {} {} {}", static_cast<int>(t.dtype()), shape.rank(),
                        fmt::join(shape, " "), t.numel(), fmt::join(t.to_vector<double>(), " "));
  }
  return text;
}

}  // namespace conformance
