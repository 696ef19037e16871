// Ops that slide a window over signals [batch, channels, length] or images [batch, channels,
// height, width]. The batch axis may be left out. A setting is one integer, or one for each axis.
#pragma once

#include <gradus/tensor.hpp>

namespace gradus {

/// Options of `conv1d` and `conv2d`.
struct ConvOptions {
  Integers stride = 1;
  Integers padding = 0;   ///< Zeros on both sides.
  Integers dilation = 1;  ///< The distance between the weight's taps.
  Integer groups = 1;     ///< Each group of outputs sees only its own group of inputs.
};

/// The cross-correlation of `x` with `weight` [out, in / groups, kernel...], plus `bias` [out] if
/// it is defined. A size becomes (size + 2 padding - dilation (kernel - 1) - 1) / stride + 1.
Tensor conv1d(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
              const ConvOptions& options = {}, Location where = Location::current());
Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
              const ConvOptions& options = {}, Location where = Location::current());

/// Options of `conv_transpose2d`.
struct ConvTransposeOptions {
  Integers stride = 1;
  Integers padding = 0;
  Integers output_padding = 0;  ///< Less than the stride or than the dilation.
  Integer groups = 1;
  Integers dilation = 1;
};

/// The transpose of `conv2d`, with `weight` [in, out / groups, height, width]. A size becomes
/// (size - 1) stride - 2 padding + dilation (kernel - 1) + output_padding + 1.
Tensor conv_transpose2d(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
                        const ConvTransposeOptions& options = {},
                        Location where = Location::current());

/// Options of `max_pool1d` and `max_pool2d`.
struct MaxPoolOptions {
  Integers stride = {};  ///< By default, the kernel's size.
  Integers padding = 0;  ///< At most half of the kernel's size. Padding is never the largest.
  Integers dilation = 1;
  bool ceil_mode = false;  ///< Keeps a last window that hangs over the edge.
};

/// The largest element of each window, or NaN if it has one. The first of a tie gets the gradient.
Tensor max_pool1d(const Tensor& x, const Integers& kernel_size, const MaxPoolOptions& options = {},
                  Location where = Location::current());
Tensor max_pool2d(const Tensor& x, const Integers& kernel_size, const MaxPoolOptions& options = {},
                  Location where = Location::current());

/// Options of `avg_pool1d` and `avg_pool2d`. The first three are as for max pooling.
struct AvgPoolOptions {
  Integers stride = {};
  Integers padding = 0;
  bool ceil_mode = false;
  bool count_include_pad = true;  ///< Whether the zeros of the padding count in a mean.
};

/// The mean of each window.
Tensor avg_pool1d(const Tensor& x, const Integers& kernel_size, const AvgPoolOptions& options = {},
                  Location where = Location::current());
Tensor avg_pool2d(const Tensor& x, const Integers& kernel_size, const AvgPoolOptions& options = {},
                  Location where = Location::current());

/// Pooling to `output_size`, whatever the input's. Of n windows along a size s, window i runs from
/// floor(i s / n) up to ceil((i + 1) s / n).
Tensor adaptive_avg_pool1d(const Tensor& x, const Integers& output_size,
                           Location where = Location::current());
Tensor adaptive_avg_pool2d(const Tensor& x, const Integers& output_size,
                           Location where = Location::current());
Tensor adaptive_max_pool1d(const Tensor& x, const Integers& output_size,
                           Location where = Location::current());
Tensor adaptive_max_pool2d(const Tensor& x, const Integers& output_size,
                           Location where = Location::current());

}  // namespace gradus
