// The one way in which ops run, and the hook that can take it over.
#pragma once

#include "graph/modes.hpp"
#include "graph/op.hpp"

namespace gradus::detail {

// Runs `op`, and links the result to its inputs if any of them is tracked.
Tensor apply(const Op& op, Inputs inputs, Attributes attributes = {});

// Set as `modes.interceptor`, it sees all that a thread does to tensors.
class Interceptor {
 public:
  virtual Tensor apply(const Op& op, Inputs inputs, Attributes attributes) = 0;

  // The node whose value is to leave the graph in place of this one's, as by item().
  virtual Node& to_read(Node& node) = 0;

  // The node whose value or gradient is to be written in place of this variable's or buffer's.
  virtual Node& to_write(Node& leaf) = 0;

 protected:
  ~Interceptor() = default;
};

// The values of some inputs, as shape rules and kernels take them.
class InputViews {
 public:
  explicit InputViews(Inputs inputs) : count_(inputs.size()) {
    if (count_ > few_.size()) many_.resize(count_);
    const View** views = many_.empty() ? few_.data() : many_.data();
    for (std::size_t i = 0; i < count_; ++i) views[i] = &inputs[i]->value;
  }

  [[nodiscard]] Arguments with(Sizes attributes) const {
    return {{many_.empty() ? few_.data() : many_.data(), count_}, attributes};
  }

 private:
  std::size_t count_;
  std::array<const View*, 6> few_;
  pool::Vector<const View*> many_;
};

}  // namespace gradus::detail
