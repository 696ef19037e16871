// A range along one axis of a tensor.
#pragma once

#include <gradus/tensor.hpp>

#include "graph/op.hpp"

namespace gradus::detail {

struct Window {
  static constexpr std::size_t attribute_count = 5;

  Index axis, start, size;
  Index step = 1;
  bool drops_axis = false;  // the size is 1, and the result lacks the axis

  static Window from(Sizes attributes) {
    return {attributes[0], attributes[1], attributes[2], attributes[3], attributes[4] != 0};
  }

  [[nodiscard]] std::array<Index, attribute_count> attributes() const {
    return {axis, start, size, step, Index{drops_axis}};
  }

  void narrow(Layout& layout) const;
  [[nodiscard]] Layout of(const View& whole) const;
};

// The part of `t` in `window`, as a view.
Tensor look_through(const Tensor& t, Window window);

// The op of look_through, where the window keeps its axis. Its attributes are the Window's.
const Op& window_op();

// The transpose of look_through: zeros of the shape `whole`, with `part` in `window`.
Tensor embed(const Tensor& part, Window window, Sizes whole);

// The windows of `select` and of `slice`, from the user's arguments.
Window window_at(Sizes dims, Index axis, Index index);
Window window_of(Sizes dims, Index axis, Index start, Index stop, Index step);

}  // namespace gradus::detail
