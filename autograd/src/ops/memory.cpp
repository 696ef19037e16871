// Tensors on the user's memory, and the user's view of a tensor's.
#include <gradus/memory.hpp>

#include "graph/apply.hpp"
#include "ops/broadcast.hpp"
#include "ops/identity.hpp"

namespace gradus {

using namespace detail;

Tensor detail::from_blob(const void* data, DType dtype, const Shape& shape,
                         const BlobOptions& options, Location where) {
  const Call call("from_blob", where);
  Layout layout(dtype, shape);
  if (data == nullptr && shape.numel() > 0) fail("the pointer is null, but the shape is {}", shape);
  if (!options.strides.empty()) {
    const auto is_absurd = [](Index stride) { return stride < 0 || stride > max_elements; };
    if (std::ssize(options.strides) != shape.rank() ||
        std::ranges::any_of(options.strides, is_absurd)) {
      fail("the shape {} needs {} strides, none of them negative", shape, shape.rank());
    }
    std::ranges::copy(options.strides, layout.strides.begin());
  }
  ++modes.borrowings;
  return make_borrowed(layout, data, options.owner);
}

bool is_contiguous(const Tensor& t, Location where) {
  const Call call("is_contiguous", where);
  return view_of(t).dense;
}

Tensor contiguous(const Tensor& t, Location where) {
  const Call call("contiguous", where);
  const View& view = view_of(t);
  return view.dense ? alias(t) : copy_as(t, view.dtype, view.dims());
}

const void* detail::elements_of(const Tensor& t, DType dtype, Location where) {
  const Call call("as_span", where);
  const View& view = to_read(node_of(t)).value;
  if (view.device != cpu) fail("the tensor is on {}; bring it here with to(cpu)", view.device);
  if (view.dtype != dtype) {
    fail("the tensor is {}, not {}{}", view.dtype, dtype,
         modes.interceptor != nullptr ? "; gradcheck computes in f64" : "; convert it with to()");
  }
  if (!view.dense)
    fail("the elements of this view of shape {} have gaps; use contiguous()", view.shape());
  return view.data;
}

}  // namespace gradus
