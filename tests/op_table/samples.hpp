// Seeded inputs for the table's examples, and the ways to lay them out in memory.
#pragma once

#include <cstdint>
#include <string_view>

#include "op_table/table.hpp"

namespace gradus::test {

/// Values for `inputs` that `dtype` holds exactly. f32 and f64 get the same values.
Arrays sample(const std::vector<Input>& inputs, DType dtype, std::uint64_t seed = 0);

Tensor to_tensor(const Array& array, DType dtype);
Array to_array(const Tensor& t);

/// The arguments of a call: in `dtype`, except for the inputs that have a dtype of their own.
Tensors to_tensors(const std::vector<Input>& inputs, const Arrays& arrays, DType dtype);

/// The dtype of the result, when the inputs are of `dtype`.
DType result_dtype(Yields yields, DType dtype);

enum class Layout : std::uint8_t {
  contiguous,
  transposed,  ///< The last two axes are stored the other way round.
  sliced,      ///< Rows are unaligned, with unrelated elements between them.
  strided,     ///< Every second element of the storage is unrelated.
};

std::string_view to_string(Layout layout);

/// A view with the values of `t`, through which gradients reach `t`.
Tensor lay_out(const Tensor& t, Layout layout);

}  // namespace gradus::test
