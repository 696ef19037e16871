// The names of the dtypes, and the default one.
#include "base/dtype.hpp"

#include <array>
#include <atomic>

#include "base/error.hpp"

namespace gradus {
namespace {
std::atomic<DType> default_float = f32;
}  // namespace

std::string_view to_string(DType dtype) {
  static constexpr std::array names{"boolean", "u8", "i64", "f32", "f64"};
  return names.at(static_cast<std::size_t>(dtype));
}

DType default_dtype() { return default_float.load(std::memory_order_relaxed); }

void set_default_dtype(DType dtype, Location where) {
  const detail::Call call("set_default_dtype", where);
  detail::require_floating(dtype, "the default dtype");
  default_float = dtype;
}

void detail::require_floating(DType dtype, const char* what) {
  if (!is_floating(dtype)) fail("{} must be f32 or f64, not {}", what, dtype);
}

}  // namespace gradus
