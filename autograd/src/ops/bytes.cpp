// Tensors from bytes that are written in place, and the bytes of a tensor.
#include <sys/mman.h>

#include <gradus/bytes.hpp>
#include <gradus/memory.hpp>

#include "base/dtype.hpp"
#include "graph/apply.hpp"

namespace gradus {

using namespace detail;

namespace {

// Filling fresh memory spends most of its time on page faults, unless the pages are large.
void prefer_large_pages([[maybe_unused]] std::span<std::byte> memory) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t page = std::size_t{1} << 21;
  void* start = memory.data();
  std::size_t size = memory.size();
  if (std::align(page, page, start, size) != nullptr) {
    madvise(start, size - size % page, MADV_HUGEPAGE);
  }
#endif
}

}  // namespace

std::size_t extend::element_size(DType dtype) { return size_of(dtype); }

Tensor extend::from_bytes(const Shape& shape, DType dtype,
                          const std::function<void(std::span<std::byte>)>& fill, Location where) {
  const Call call("from_bytes", where);
  Tensor result = make_tensor(Layout(dtype, shape));
  const View& view = view_of(result);
  const std::span memory(static_cast<std::byte*>(view.data), view.bytes());
  prefer_large_pages(memory);
  fill(memory);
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
