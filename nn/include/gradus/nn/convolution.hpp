// The convolutional layers. They take signals [batch, channels, length] or images [batch, channels,
// height, width], with or without the batch axis. A size is one integer, or one for each axis.
#pragma once

#include <gradus/convolution.hpp>
#include <gradus/nn/module.hpp>
#include <gradus/rearrange.hpp>
#include <string>

namespace gradus::nn {

/// Options of `Conv1d` and `Conv2d`. The first four are those of `conv2d`.
struct ConvOptions {
  Integers stride = 1;
  Integers padding = 0;
  Integers dilation = 1;
  Integer groups = 1;
  bool bias = true;
  PadMode padding_mode = PadMode::constant;  ///< The constant is zero.
  DType dtype = default_dtype();
};

/// `conv1d` or `conv2d` with a weight and a bias of its own. They start uniform within 1 / sqrt(n)
/// of zero, where n is the number of weights that one output reads.
template <int axes>
class Conv : public Module {
 public:
  Conv(Integer in_channels, Integer out_channels, const Integers& kernel_size,
       ConvOptions options = {}, Location where = Location::current());

  Tensor forward(const Tensor& x) const override;
  [[nodiscard]] std::string describe() const override;

  Tensor weight;  ///< [out_channels, in_channels / groups, kernel_size...]
  Tensor bias;    ///< [out_channels], or undefined in a layer without one.

 private:
  ConvOptions options_;
};

using Conv1d = Conv<1>;
using Conv2d = Conv<2>;

/// Options of `ConvTranspose2d`. All but `bias` and `dtype` are those of `conv_transpose2d`.
struct ConvTransposeOptions {
  Integers stride = 1;
  Integers padding = 0;
  Integers output_padding = 0;
  Integer groups = 1;
  bool bias = true;
  Integers dilation = 1;
  DType dtype = default_dtype();
};

/// `conv_transpose2d` with a weight and a bias of its own. With a stride, it enlarges images.
class ConvTranspose2d : public Module {
 public:
  ConvTranspose2d(Integer in_channels, Integer out_channels, const Integers& kernel_size,
                  const ConvTransposeOptions& options = {}, Location where = Location::current());

  Tensor forward(const Tensor& x) const override;
  [[nodiscard]] std::string describe() const override;

  Tensor weight;  ///< [in_channels, out_channels / groups, kernel_size...]
  Tensor bias;    ///< [out_channels], or undefined in a layer without one.

 private:
  gradus::ConvTransposeOptions options_;
};

}  // namespace gradus::nn
