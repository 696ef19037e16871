// The sum of the gradients that reach one node along different paths.
#pragma once

#include "graph/apply.hpp"

namespace gradus::detail {

class GradientSum {
 public:
  GradientSum() = default;
  explicit GradientSum(Tensor start) : tensor_(std::move(start)) {}

  [[nodiscard]] bool has_arrived() const {
    return has_number_ || tensor_.defined() || merged_ != nullptr;
  }

  // For a scalar, in an eager sweep, the sum is a plain number.
  void add(double number) {
    number_ += number;
    has_number_ = true;
  }
  [[nodiscard]] double number() const {
    return tensor_.defined() ? number_ + node_of(tensor_).scalar() : number_;
  }

  // `target` is the value whose gradient this is.
  void add(Tensor term, const View& target);
  void add(const Op& op, Inputs inputs, Attributes attributes, const View& target);

  // The sum, which is undefined if nothing has arrived.
  Tensor peek(const View& target);

  // The same, and then it is forgotten, unless `keep` was called.
  Tensor take(const View& target);
  void replace(Tensor sum);
  void keep() { is_kept_ = true; }

 private:
  // Terms of an op that `merges`, which wait to be computed together.
  struct Merged {
    const Op* op;
    pool::Vector<Tensor> inputs;
    pool::Vector<Index> attributes;
  };

  Tensor tensor_;
  std::unique_ptr<Merged> merged_;
  double number_ = -0.0;  // the one number that adds nothing even to -0
  bool has_number_ = false;
  bool is_kept_ = false;
};

// Sums a gradient down to the shape of `target`, if that was broadcast, and brings it to its
// dtype and device.
Tensor fitted_to(Tensor term, const View& target);

// total += term, in one dtype.
void add_in_place(const View& total, const View& term);

}  // namespace gradus::detail
