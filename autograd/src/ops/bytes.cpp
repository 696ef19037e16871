// Tensors from bytes that are written in place, and the bytes of a tensor.
#include <gradus/bytes.hpp>
#include <gradus/memory.hpp>

#include "base/dtype.hpp"
#include "graph/apply.hpp"

namespace gradus {

using namespace detail;

std::size_t extend::element_size(DType dtype) { return size_of(dtype); }

Tensor extend::from_bytes(const Shape& shape, DType dtype,
                          const std::function<void(std::span<std::byte>)>& fill, Location where) {
  const Call call("from_bytes", where);
  Tensor result = make_tensor(Layout(dtype, shape));
  const View& view = view_of(result);
  fill(std::span(view.data, view.bytes()));
  return result;
}

void extend::with_bytes(const Tensor& t,
                        const std::function<void(std::span<const std::byte>)>& look,
                        Location where) {
  const Call call("with_bytes", where);
  const Tensor dense = contiguous(detach(t).to(cpu));
  const void* elements = elements_of(dense, dense.dtype(), where);
  look({static_cast<const std::byte*>(elements), dense.numel() * element_size(dense.dtype())});
}

}  // namespace gradus
