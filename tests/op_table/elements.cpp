// Index arithmetic on plain arrays.
#include "op_table/elements.hpp"

#include <algorithm>
#include <utility>

namespace gradus::test::naive {

std::int64_t from_start(std::int64_t position, std::int64_t size) {
  return position < 0 ? position + size : position;
}

std::int64_t axis_of(const Array& x, std::int64_t axis) {
  return from_start(axis, std::ssize(x.shape));
}

Integers with(Integers numbers, std::int64_t position, std::int64_t value) {
  numbers[position] = value;
  return numbers;
}

Integers without(Integers numbers, std::int64_t position) {
  numbers.erase(numbers.begin() + position);
  return numbers;
}

std::int64_t offset_of(const Array& x, const Integers& index) {
  const std::size_t missing_axes = index.size() - x.shape.size();
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < x.shape.size(); ++axis) {
    offset = offset * x.shape[axis] + (x.shape[axis] == 1 ? 0 : index[missing_axes + axis]);
  }
  return offset;
}

double at(const Array& x, const Integers& index) { return x.values[offset_of(x, index)]; }

Integers broadcast(Integers a, Integers b) {
  if (a.size() < b.size()) std::swap(a, b);
  std::transform(b.rbegin(), b.rend(), a.rbegin(), a.rbegin(),
                 [](std::int64_t one, std::int64_t other) { return one == 1 ? other : one; });
  return a;
}

Array tabulate(const Integers& shape, const std::function<Real(const Integers&)>& element) {
  Array result{shape, std::vector<double>(count(shape))};
  Integers index(shape.size());
  for (double& value : result.values) {
    value = static_cast<double>(element(index));
    for (auto axis = std::ssize(shape) - 1; axis >= 0 && ++index[axis] == shape[axis]; --axis) {
      index[axis] = 0;
    }
  }
  return result;
}

}  // namespace gradus::test::naive
