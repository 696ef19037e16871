// The convolutional layers.
#include <gradus/create.hpp>
#include <gradus/nn/convolution.hpp>

#include "layers/settings.hpp"

namespace gradus::nn {
namespace {

using detail::for_each_axis;
using detail::setting_text;

constexpr const char* conv_name(int axes) { return axes == 1 ? "Conv1d" : "Conv2d"; }

// [in or out, the other / groups, kernel_size...], after the checks that all convolutions share.
Shape filter_shape(Integer in, Integer out, const Integers& kernel_size, const auto& options,
                   int axes, bool is_transposed) {
  detail::require_at_least("in_channels", in.value, 1);
  detail::require_at_least("out_channels", out.value, 1);
  detail::require_at_least("groups", options.groups.value, 1);
  detail::require_floating("dtype", options.dtype);
  for_each_axis("stride", options.stride, axes, 1);
  for_each_axis("padding", options.padding, axes, 0);
  for_each_axis("dilation", options.dilation, axes, 1);
  const std::int64_t groups = options.groups.value;
  if (in.value % groups != 0 || out.value % groups != 0) {
    extend::fail("groups must divide both in_channels {} and out_channels {}, but is {}", in.value,
                 out.value, groups);
  }
  Shape shape = is_transposed ? Shape{in, out.value / groups} : Shape{out, in.value / groups};
  for (const auto size : for_each_axis("kernel_size", kernel_size, axes, 1)) shape.push_back(size);
  return shape;
}

std::string filter_text(const Tensor& weight, const Tensor& bias, const auto& options) {
  const Shape shape = weight.shape();
  return detail::size_text({shape.begin() + 2, shape.end()}) +
         setting_text("stride", options.stride, 1) + setting_text("padding", options.padding, 0) +
         setting_text("dilation", options.dilation, 1) + setting_text("groups", options.groups, 1) +
         (bias.defined() ? "" : ", no bias");
}

}  // namespace

template <int axes>
Conv<axes>::Conv(Integer in_channels, Integer out_channels, const Integers& kernel_size,
                 ConvOptions options, Location where)
    : options_(std::move(options)) {
  const extend::Call call(conv_name(axes), where);
  const Shape shape = filter_shape(in_channels, out_channels, kernel_size, options_, axes, false);
  const std::int64_t fan = shape.numel() / shape[0];
  weight = detail::start_uniform(parameter("weight", zeros(shape, options_.dtype)), fan);
  if (!options_.bias) return;
  bias = detail::start_uniform(parameter("bias", zeros({out_channels}, options_.dtype)), fan);
}

template <int axes>
Tensor Conv<axes>::forward(const Tensor& x) const {
  const extend::Call call(conv_name(axes));
  gradus::ConvOptions options{options_.stride, options_.padding, options_.dilation,
                              options_.groups};
  Tensor padded = x;
  // An input of the wrong rank goes on unpadded, to the convolution's own complaint.
  if (options_.padding_mode != PadMode::constant && x.rank() > axes) {
    std::vector<std::int64_t> amounts;
    for (const auto amount : for_each_axis("padding", options.padding, axes, 0)) {
      amounts.insert(amounts.begin(), 2, amount);
    }
    padded = pad(x, amounts, {.mode = options_.padding_mode});
    options.padding = 0;
  }
  return axes == 1 ? conv1d(padded, weight, bias, options) : conv2d(padded, weight, bias, options);
}

template <int axes>
std::string Conv<axes>::describe() const {
  return fmt::format("{}({}, {}, {})", conv_name(axes), weight.shape()[1] * options_.groups.value,
                     weight.shape()[0], filter_text(weight, bias, options_));
}

template class Conv<1>;
template class Conv<2>;

ConvTranspose2d::ConvTranspose2d(Integer in_channels, Integer out_channels,
                                 const Integers& kernel_size, const ConvTransposeOptions& options,
                                 Location where)
    : options_{options.stride, options.padding, options.output_padding, options.groups,
               options.dilation} {
  const extend::Call call("ConvTranspose2d", where);
  const Shape shape = filter_shape(in_channels, out_channels, kernel_size, options, 2, true);
  for_each_axis("output_padding", options.output_padding, 2, 0);
  const std::int64_t fan = shape.numel() / shape[0];
  weight = detail::start_uniform(parameter("weight", zeros(shape, options.dtype)), fan);
  if (!options.bias) return;
  bias = detail::start_uniform(parameter("bias", zeros({out_channels}, options.dtype)), fan);
}

Tensor ConvTranspose2d::forward(const Tensor& x) const {
  const extend::Call call("ConvTranspose2d");
  return conv_transpose2d(x, weight, bias, options_);
}

std::string ConvTranspose2d::describe() const {
  return fmt::format("ConvTranspose2d({}, {}, {}{})", weight.shape()[0],
                     weight.shape()[1] * options_.groups.value, filter_text(weight, bias, options_),
                     setting_text("output_padding", options_.output_padding, 0));
}

}  // namespace gradus::nn
