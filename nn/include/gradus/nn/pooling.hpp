// Layers that shrink signals and images, and one that flattens them. They have no parameters.
#pragma once

#include <gradus/convolution.hpp>
#include <gradus/nn/module.hpp>
#include <string>

namespace gradus::nn {

/// `max_pool1d` or `max_pool2d`, or with `AvgPoolOptions`, `avg_pool1d` or `avg_pool2d`.
template <int axes, class Options>
class Pool : public Module {
 public:
  explicit Pool(Integers kernel_size, Options options = {}, Location where = Location::current());
  explicit Pool(std::initializer_list<Integer> kernel_size, Location where = Location::current())
      : Pool(Integers(kernel_size), {}, where) {}

  Tensor forward(const Tensor& x) const override;
  [[nodiscard]] std::string describe() const override;

 private:
  Integers kernel_size_;
  Options options_;
};

using MaxPool1d = Pool<1, MaxPoolOptions>;
using MaxPool2d = Pool<2, MaxPoolOptions>;
using AvgPool1d = Pool<1, AvgPoolOptions>;
using AvgPool2d = Pool<2, AvgPoolOptions>;

/// Pooling to `output_size`, whatever the size of the input.
template <int axes, bool takes_largest>
class AdaptivePool : public Module {
 public:
  explicit AdaptivePool(Integers output_size, Location where = Location::current());
  explicit AdaptivePool(std::initializer_list<Integer> output_size,
                        Location where = Location::current())
      : AdaptivePool(Integers(output_size), where) {}

  Tensor forward(const Tensor& x) const override;
  [[nodiscard]] std::string describe() const override;

 private:
  Integers output_size_;
};

using AdaptiveMaxPool1d = AdaptivePool<1, true>;
using AdaptiveMaxPool2d = AdaptivePool<2, true>;
using AdaptiveAvgPool1d = AdaptivePool<1, false>;
using AdaptiveAvgPool2d = AdaptivePool<2, false>;

/// Merges the axes from `start_dim` to `end_dim`: by default, all but that of the batch.
class Flatten : public Module {
 public:
  Flatten() = default;
  explicit Flatten(Integer start_dim, Integer end_dim = -1) : first_(start_dim), last_(end_dim) {}

  Tensor forward(const Tensor& x) const override;

 private:
  Integer first_ = 1, last_ = -1;
};

}  // namespace gradus::nn
