// The sum of the gradients that reach one node along different paths.
#pragma once

#include "graph/apply.hpp"

namespace gradus::detail {

class GradientSum {
 public:
  GradientSum() = default;
  explicit GradientSum(Tensor start) : tensor_(std::move(start)) {}

  [[nodiscard]] bool has_arrived() const { return has_number_ || tensor_.defined(); }

  // For a scalar, in an eager sweep, the sum is a plain number.
  void add(double number) {
    number_ += number;
    has_number_ = true;
  }
  [[nodiscard]] double number() const {
    return tensor_.defined() ? number_ + node_of(tensor_).scalar() : number_;
  }

  // `target` is the value whose gradient this is. A term is summed down to its shape, if that was
  // broadcast, and converted to its dtype.
  void add(Tensor term, const View& target);
  void add(const Op& op, Inputs inputs, Attributes attributes, const View& target);

  // Hands over the sum, which is undefined if nothing has arrived.
  Tensor take(const View& target);

 private:
  Tensor tensor_;
  double number_ = -0.0;  // the one number that adds nothing even to -0
  bool has_number_ = false;
};

// total += term, in one dtype.
void add_in_place(const View& total, const View& term);

}  // namespace gradus::detail
