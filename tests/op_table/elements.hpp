// What the references share: finding one element of an array, and making an array from a rule.
#pragma once

#include "op_table/naive.hpp"

namespace gradus::test::naive {

/// A position or an axis that may count from the end, counted from the start.
std::int64_t from_start(std::int64_t position, std::int64_t size);
std::int64_t axis_of(const Array& x, std::int64_t axis);

/// `numbers` with one of them replaced, or left out.
Integers with(Integers numbers, std::int64_t position, std::int64_t value);
Integers without(Integers numbers, std::int64_t position);

/// These broadcast: the last axes line up, and an axis of size 1 ignores its index.
std::int64_t offset_of(const Array& x, const Integers& index);
double at(const Array& x, const Integers& index);
Integers broadcast(Integers a, Integers b);

/// The array that has `element(index)` at each index. It calls `element` in row-major order.
Array tabulate(const Integers& shape, const std::function<Real(const Integers&)>& element);

}  // namespace gradus::test::naive
