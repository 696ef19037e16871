// A range along one axis of a tensor.
#pragma once

#include <gradus/tensor.hpp>

#include "base/view.hpp"

namespace gradus::detail {

struct Window {
  Index axis, start, size;
  bool drops_axis = false;  // the size is 1, and the result lacks the axis

  static Window from(Sizes attributes) {
    return {attributes[0], attributes[1], attributes[2], attributes[3] != 0};
  }

  [[nodiscard]] Layout of(const View& whole) const;
};

// The part of `t` in `window`, as a view.
Tensor look_through(const Tensor& t, Window window);

}  // namespace gradus::detail
