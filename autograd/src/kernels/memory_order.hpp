// Walking arrays in the order in which one of them lies in memory.
#pragma once

#include <numeric>

#include "base/view.hpp"

namespace gradus::detail::kernels {

// The axes of a model, from the one with the longest stride to the one with the shortest.
class MemoryOrder {
 public:
  explicit MemoryOrder(const View& model) : dims_(model.dims()) {
    std::iota(axes_.begin(), axes_.end(), 0);
    std::ranges::sort(std::span(axes_).first(model.rank), {},
                      [&](int axis) { return std::pair(-model.strides[axis], axis); });
  }

  [[nodiscard]] bool is_row_major() const { return std::ranges::is_sorted(axes_); }

  // `view`, broadcast to the model's shape, with its axes in this order.
  [[nodiscard]] Layout of(const View& view) const {
    Layout given(view);
    given.broadcast_to(dims_);
    Layout ordered = given;
    for (int axis = 0; axis < given.rank; ++axis) {
      ordered.sizes[axis] = given.sizes[axes_[axis]];
      ordered.strides[axis] = given.strides[axes_[axis]];
    }
    return ordered;
  }

 private:
  Sizes dims_;
  std::array<int, max_rank> axes_{};
};

}  // namespace gradus::detail::kernels
