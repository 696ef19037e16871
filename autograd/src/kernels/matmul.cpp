// Splits a batched matmul into products of two matrices.
#include "kernels/matmul.hpp"

#include <optional>

#include "base/parallel.hpp"
#include "kernels/accelerator.hpp"
#include "kernels/copy.hpp"
#include "kernels/gemm.hpp"

namespace gradus::detail::kernels {
namespace {

// Integers and empty sums are rare, and get the definition.
template <class T>
void multiply(const Gemm<T>& product) {
  if constexpr (std::floating_point<T>) {
    if (product.k > 0) return gemm(product);
  }
  for (Index i = 0; i < product.m; ++i) {
    for (Index j = 0; j < product.n; ++j) {
      T total = product.start.data != nullptr ? product.start.at(i, j) : T{};
      for (Index p = 0; p < product.k; ++p) {
        total = static_cast<T>(total + product.a.at(i, p) * product.b.at(p, j));
      }
      product.c.at(i, j) = total;
    }
  }
}

template <class T>
Matrix<T> last_two_axes(const View& view) {
  return {view.as<T>(), view.strides[view.rank - 2], view.strides[view.rank - 1]};
}

// The first elements of the matrices in `view`.
Sequence corners(View view, Sizes batch) {
  view.rank -= 2;
  return {view, batch};
}

template <class T>
void matmul_of(const View& a, const View& b, const T* bias, const View& out, bool accumulate) {
  const Index m = out.sizes[out.rank - 2];
  const Index n = out.sizes[out.rank - 1];
  const Index k = a.sizes[a.rank - 1];
  const auto multiply_at = [&](const std::byte* left, const std::byte* right, T* to) {
    Gemm<T> product{m,
                    n,
                    k,
                    last_two_axes<const T>(a),
                    last_two_axes<const T>(b),
                    accumulate ? Matrix<const T>{to, n, 1} : Matrix<const T>{bias, 0, 1},
                    {to, n, 1}};
    product.a.data = reinterpret_cast<const T*>(left);
    product.b.data = reinterpret_cast<const T*>(right);
    multiply(product);
  };
  if (out.count == m * n || k == 0) {
    for (Index i = 0; i < out.count; i += m * n) multiply_at(a.data, b.data, out.as<T>() + i);
    return;
  }

  const Sizes batch = out.dims().first(out.rank - 2);
  const Sequence lefts = corners(a, batch);
  const Sequence rights = corners(b, batch);
  const Index products = out.count / (m * n);
  // A few large products share out better one at a time, each among all threads.
  const Index work = out.count * k / multiply_adds_per_unit + 256 * products;
  const bool few =
      products < Index{4} * get_num_threads() && work > 16 * products * work_per_thread;
  parallel_for(products, 1, few ? 0 : work, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      multiply_at(lefts.address(i), rights.address(i), out.as<T>() + i * m * n);
    }
  });
}

}  // namespace

void matmul(const View& a, const View& b, const View* bias, const View& out, bool accumulate) {
  if (out.count == 0) return;
  if (out.device != cpu) return accelerator().matmul(a, b, bias, out, accumulate);
  std::optional<Dense> row;
  if (bias != nullptr) row.emplace(*bias);
  with_element_type(out.dtype, [&]<class T>(T) {
    matmul_of<T>(a, b, row ? row->data<T>() : nullptr, out, accumulate);
  });
}

}  // namespace gradus::detail::kernels
