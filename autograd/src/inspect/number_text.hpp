// The elements of a tensor as words.
#pragma once

#include <gradus/tensor.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace gradus::detail {

// One word for each element, all of one width: in fmt's `number_format`, or else as NumPy has them.
std::vector<std::string> aligned_numbers(const Tensor& t, std::string_view number_format);

// The row-major `position` in `shape` as it would be indexed, such as "[1, 2]"; "" in a scalar.
std::string subscripts(std::int64_t position, const Shape& shape);

}  // namespace gradus::detail
