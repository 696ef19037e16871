// Dropout, as a function and as a layer.
#pragma once

#include <gradus/nn/module.hpp>
#include <string>

namespace gradus::nn {

/// If `training`, zeroes each element with probability `p`, and divides the others by 1 - p.
Tensor dropout(const Tensor& x, double p = 0.5, bool training = true,
               Location where = Location::current());

/// `dropout` while the module is training. In eval mode it passes its input on.
class Dropout : public Module {
 public:
  explicit Dropout(double p = 0.5, Location where = Location::current());

  Tensor forward(const Tensor& x) const override;
  [[nodiscard]] std::string describe() const override;

 private:
  double p_;
};

}  // namespace gradus::nn
