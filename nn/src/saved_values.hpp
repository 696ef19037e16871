// Taking values out of saved state, which may have been damaged. They fail in the current Call.
#pragma once

#include <algorithm>
#include <gradus/extend.hpp>
#include <gradus/io/safetensors.hpp>

namespace gradus::detail {

inline constexpr std::int64_t any_size = -1;

// The tensor `name`, which must have this dtype and, but for each `any_size`, this shape.
inline Tensor saved_tensor(const TensorMap& saved, const std::string& name, DType dtype,
                           const Shape& shape) {
  const auto found = saved.find(name);
  if (found == saved.end()) extend::fail("\"{}\" was not saved", name);
  const Tensor& t = found->second;
  const auto fits = [](std::int64_t size, std::int64_t wanted) {
    return wanted == any_size || size == wanted;
  };
  if (t.dtype() != dtype || !std::ranges::equal(t.shape(), shape, fits)) {
    extend::fail("\"{}\" was saved as {} {}, but is {} {} here", name, t.dtype(), t.shape(), dtype,
                 shape);
  }
  return t;
}

inline std::int64_t saved_integer(const TensorMap& saved, const std::string& name,
                                  std::int64_t least = INT64_MIN, std::int64_t most = INT64_MAX) {
  const std::int64_t value = saved_tensor(saved, name, i64, {}).to_vector<std::int64_t>()[0];
  if (value < least || value > most) {
    extend::fail("\"{}\" is {}, which is not from {} to {}", name, value, least, most);
  }
  return value;
}

}  // namespace gradus::detail
