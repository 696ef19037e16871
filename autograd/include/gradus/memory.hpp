// Exchanging elements with your own memory, such as Eigen's or OpenCV's, without a copy.
#pragma once

#include <cstdint>
#include <gradus/tensor.hpp>
#include <memory>
#include <span>
#include <vector>

namespace gradus {

/// Options of `from_blob`.
struct BlobOptions {
  /// The distance between neighbours along each axis, in elements. Empty means row-major.
  std::vector<std::int64_t> strides = {};

  /// Is kept alive for as long as any tensor can read the memory.
  std::shared_ptr<const void> owner = {};
};

namespace detail {
Tensor from_blob(const void* data, DType dtype, const Shape& shape, const BlobOptions& options,
                 Location where);
const void* elements_of(const Tensor& t, DType dtype, Location where);
}  // namespace detail

/// An untracked tensor that reads your memory, which Gradus never writes. The memory must stay
/// valid while the tensor, a view of it or a graph that used it is alive, unless `owner` sees to
/// that. Change it only between one backward sweep and the next forward pass.
template <detail::Element T>
Tensor from_blob(const T* data, const Shape& shape, const BlobOptions& options = {},
                 Location where = Location::current()) {
  return detail::from_blob(data, detail::dtype_of<T>, shape, options, where);
}

/// Whether the elements lie in row-major order with no gaps.
bool is_contiguous(const Tensor& t, Location where = Location::current());

/// The same values, contiguous. It copies only if they are not so already.
Tensor contiguous(const Tensor& t, Location where = Location::current());

/// The elements of a contiguous tensor of the dtype of `T`, where they lie. They stay valid while
/// `t` is alive and, if it is a variable or a buffer, until it is next assigned.
template <detail::Element T>
std::span<const T> as_span(const Tensor& t, Location where = Location::current()) {
  return {static_cast<const T*>(detail::elements_of(t, detail::dtype_of<T>, where)),
          static_cast<std::size_t>(t.numel())};
}

/// A temporary would be gone before its elements were read.
template <detail::Element T>
std::span<const T> as_span(const Tensor&& t, Location where = Location::current()) = delete;

}  // namespace gradus
