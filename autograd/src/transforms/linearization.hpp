// A function, run once at a point, whose graph then gives its derivative in either direction.
#pragma once

#include <gradus/tree.hpp>
#include <optional>

#include "engine/sweep.hpp"

namespace gradus::detail {

class Linearization {
 public:
  // The last `extras` of f's results only come along, and are not differentiated.
  Linearization(const ListFunction& f, const TensorList& x, std::size_t extras = 0);

  // The fresh tensors that f was called on. No derivative outside this one can see them.
  [[nodiscard]] const TensorList& inputs() const { return inputs_; }

  // f(x), for the caller.
  [[nodiscard]] TensorList values() const;
  [[nodiscard]] const TensorList& outputs() const { return outputs_; }

  // v J, one for each input, and J v, one for each output. Undefined in `v` stands for zeros.
  TensorList pull_back(const TensorList& v);
  TensorList push_forward(const TensorList& v);

  // False if a hook is on the way, or a custom op, whose backward rule may be opaque.
  [[nodiscard]] bool can_push_forward() const;

 private:
  // Whether the results of a product with `v` depend on a tracked tensor from outside.
  [[nodiscard]] bool is_watched(const TensorList& v) const;

  bool is_tracking_ = modes.tracking;
  bool has_outside_source_ = false;
  TensorList inputs_, outputs_, extras_;
  pool::Vector<Node*> targets_;
  Tensor root_;                 // the one output, or all of them in a row
  std::optional<Sweep> sweep_;  // unless f is constant
};

// Tensors laid end to end in one vector, unless there is only one; and the way back, in which only
// the shapes and dtypes of `like` count.
Tensor pack(const TensorList& tensors);
TensorList unpack(const Tensor& packed, const TensorList& like);

}  // namespace gradus::detail
