// The linear family. A linear map is its own derivative, so its backward rule is its transpose.
#pragma once

#include <algorithm>

#include "graph/apply.hpp"

namespace gradus::detail {

// The node's op on the tangents, with zeros for those that are missing and with its own indices.
Tensor linear_tangent(const Applied& applied, Tangents tangents);

class LinearOp : public Op {
 public:
  constexpr LinearOp(const char* op_name, const char* kinds, Reads values = 0)
      : Op(op_name, {.family = Family::linear,
                     .reads = {values},
                     .attribute_kinds = kinds,
                     .has_device_kernel = true}) {}

  [[nodiscard]] Tensor tangent(const Applied& applied, Tangents tangents) const override {
    return linear_tangent(applied, tangents);
  }

  void backward(const Step& step, Sink& sink) const final {
    for (std::size_t i = 0; i < step.node.input_count; ++i) {
      if (sink.wants(i)) transpose(step, i, sink);
    }
  }

 protected:
  ~LinearOp() = default;

  // Adds the transpose of the map from `input`, applied to the upstream gradient, to `sink`.
  virtual void transpose(const Step& step, std::size_t input, Sink& sink) const = 0;
};

// Attributes that end in a shape.
class ShapedAttributes {
 public:
  ShapedAttributes(Attributes settings, Sizes shape) : count_(settings.size() + shape.size()) {
    std::ranges::copy(shape, std::ranges::copy(settings, all_.begin()).out);
  }

  operator Attributes() const { return {all_.data(), count_}; }

 private:
  std::array<Index, 8 + max_rank> all_;
  std::size_t count_;
};

}  // namespace gradus::detail
