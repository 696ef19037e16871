// C++ numbers as tensors.
#pragma once

#include <gradus/tensor.hpp>

#include "graph/make_node.hpp"

namespace gradus::detail {

// Writes `number` as element `position` of the dense `to`. Fails if an integer dtype cannot hold
// it.
void store_number(const Number& number, const View& to, Index position);

inline Tensor constant(const Number& number, DType dtype) {
  if (is_floating(dtype)) return make_scalar(number.real, dtype);
  Tensor result = make_tensor(Layout(dtype, {}));
  store_number(number, view_of(result), 0);
  return result;
}

// The dtype that `number` takes in an op with a tensor: the tensor's own, if that can hold it.
inline DType dtype_beside(const Number& number, DType tensor_dtype) {
  if (is_floating(tensor_dtype) || number.kind == boolean) return tensor_dtype;
  if (number.kind == f64) return default_dtype();
  return tensor_dtype == u8 && number.integer >= 0 && number.integer <= 255 ? u8 : i64;
}

}  // namespace gradus::detail
