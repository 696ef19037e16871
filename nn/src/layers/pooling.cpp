// The pooling layers, and Flatten.
#include <gradus/nn/pooling.hpp>
#include <gradus/rearrange.hpp>

#include "layers/settings.hpp"

namespace gradus::nn {
namespace {

template <class Options>
constexpr bool is_max_pooling = std::same_as<Options, MaxPoolOptions>;

constexpr const char* pool_name(int axes, bool takes_largest) {
  return std::array{"AvgPool1d", "AvgPool2d", "MaxPool1d",
                    "MaxPool2d"}[(takes_largest ? 1 : -1) + axes];
}

constexpr const char* adaptive_pool_name(int axes, bool takes_largest) {
  return std::array{"AdaptiveAvgPool1d", "AdaptiveAvgPool2d", "AdaptiveMaxPool1d",
                    "AdaptiveMaxPool2d"}[(takes_largest ? 1 : -1) + axes];
}

}  // namespace

template <int axes, class Options>
Pool<axes, Options>::Pool(Integers kernel_size, Options options, Location where)
    : kernel_size_(std::move(kernel_size)), options_(std::move(options)) {
  const extend::Call call(pool_name(axes, is_max_pooling<Options>), where);
  detail::for_each_axis("kernel_size", kernel_size_, axes, 1);
  detail::for_each_axis("padding", options_.padding, axes, 0);
  if (!options_.stride.values().empty()) detail::for_each_axis("stride", options_.stride, axes, 1);
  if constexpr (is_max_pooling<Options>)
    detail::for_each_axis("dilation", options_.dilation, axes, 1);
}

template <int axes, class Options>
Tensor Pool<axes, Options>::forward(const Tensor& x) const {
  const extend::Call call(pool_name(axes, is_max_pooling<Options>));
  if constexpr (is_max_pooling<Options>) {
    return axes == 1 ? max_pool1d(x, kernel_size_, options_)
                     : max_pool2d(x, kernel_size_, options_);
  } else {
    return axes == 1 ? avg_pool1d(x, kernel_size_, options_)
                     : avg_pool2d(x, kernel_size_, options_);
  }
}

template <int axes, class Options>
std::string Pool<axes, Options>::describe() const {
  return fmt::format("{}({}{}{})", pool_name(axes, is_max_pooling<Options>),
                     detail::size_text(kernel_size_.values()),
                     detail::setting_text("stride", options_.stride, 0),
                     detail::setting_text("padding", options_.padding, 0));
}

template class Pool<1, MaxPoolOptions>;
template class Pool<2, MaxPoolOptions>;
template class Pool<1, AvgPoolOptions>;
template class Pool<2, AvgPoolOptions>;

template <int axes, bool takes_largest>
AdaptivePool<axes, takes_largest>::AdaptivePool(Integers output_size, Location where)
    : output_size_(std::move(output_size)) {
  const extend::Call call(adaptive_pool_name(axes, takes_largest), where);
  detail::for_each_axis("output_size", output_size_, axes, 1);
}

template <int axes, bool takes_largest>
Tensor AdaptivePool<axes, takes_largest>::forward(const Tensor& x) const {
  const extend::Call call(adaptive_pool_name(axes, takes_largest));
  if (axes == 1) {
    return takes_largest ? adaptive_max_pool1d(x, output_size_)
                         : adaptive_avg_pool1d(x, output_size_);
  }
  return takes_largest ? adaptive_max_pool2d(x, output_size_)
                       : adaptive_avg_pool2d(x, output_size_);
}

template <int axes, bool takes_largest>
std::string AdaptivePool<axes, takes_largest>::describe() const {
  return fmt::format("{}({})", adaptive_pool_name(axes, takes_largest),
                     detail::size_text(output_size_.values()));
}

template class AdaptivePool<1, true>;
template class AdaptivePool<2, true>;
template class AdaptivePool<1, false>;
template class AdaptivePool<2, false>;

Tensor Flatten::forward(const Tensor& x) const {
  const extend::Call call("Flatten");
  return flatten(x, first_, last_);
}

}  // namespace gradus::nn
