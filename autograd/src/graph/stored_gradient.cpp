// Computing a gradient that was kept as two factors.
#include "graph/stored_gradient.hpp"

#include "graph/make_node.hpp"
#include "kernels/matmul.hpp"

namespace gradus::detail {

void StoredGradient::multiply_out() {
  const View& left = view_of(factors_[0]);
  const View& right = view_of(factors_[1]);
  const Layout column(left.dtype, std::array{left.count, Index{1}});
  const Layout row(left.dtype, std::array{Index{1}, right.count});
  Tensor product = make_tensor(Layout(left.dtype, std::array{left.count, right.count}));
  kernels::matmul(column.at(left.data), row.at(right.data), nullptr, view_of(product), false);
  set(std::move(product));
}

}  // namespace gradus::detail
