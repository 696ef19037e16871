// Batch normalisation and layer normalisation.
#include <gradus/fused.hpp>
#include <gradus/nn/normalization.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>

#include "layers/settings.hpp"

namespace gradus::nn {
namespace {

constexpr const char* batch_norm_name(int axes) {
  return axes == 1 ? "BatchNorm1d" : "BatchNorm2d";
}

}  // namespace

template <int axes>
BatchNorm<axes>::BatchNorm(Integer num_features, BatchNormOptions options, Location where)
    : channels_(num_features.value), options_(options) {
  const extend::Call call(batch_norm_name(axes), where);
  detail::require_at_least("num_features", channels_, 1);
  detail::require_above_zero("eps", options.eps);
  detail::require_fraction("momentum", options.momentum.value_or(0));
  detail::require_floating("dtype", options.dtype);
  if (options.affine) {
    weight = parameter("weight", ones({channels_}, options.dtype));
    bias = parameter("bias", zeros({channels_}, options.dtype));
  }
  if (options.track_running_stats) {
    running_mean = buffer("running_mean", zeros({channels_}, options.dtype));
    running_var = buffer("running_var", ones({channels_}, options.dtype));
    num_batches_tracked = buffer("num_batches_tracked", zeros({}, i64));
  }
}

template <int axes>
Tensor BatchNorm<axes>::forward(const Tensor& x) const {
  const extend::Call call(batch_norm_name(axes));
  const bool has_rank = x.rank() == axes + 2 || (axes == 1 && x.rank() == 2);
  if (!has_rank || x.shape()[1] != channels_) {
    extend::fail("expects an input [batch, {}{}], but its shape is {}", channels_,
                 axes == 1 ? fmt::format("] or [batch, {}, length", channels_) : ", height, width",
                 x.shape());
  }
  detail::require_floating("the input", x.dtype());

  const bool uses_batch = is_training() || !running_mean.defined();
  const std::int64_t count = x.numel() / channels_;
  if (uses_batch && count < 2) {
    extend::fail(
        "needs more than one value for each channel to take their variance, but the "
        "input is {}. Use a larger batch{}",
        x.shape(), running_mean.defined() ? ", or eval()" : "");
  }
  Tensor centre, variance;
  if (uses_batch) {
    const Tensor moments = extend::channel_moments(x);
    centre = moments[0];
    variance = moments[1];
    if (running_mean.defined()) track(detach(centre), detach(variance) * count / (count - 1));
  } else {
    centre = detach(running_mean);  // which a later batch may change before this one's sweep
    variance = running_var;
  }
  const Tensor scale = rsqrt(variance + options_.eps);
  return extend::rescale_channels(x, centre, weight.defined() ? scale * weight : scale,
                                  bias.defined() ? bias : zeros_like(scale));
}

template <int axes>
void BatchNorm<axes>::track(const Tensor& mean, const Tensor& sample_variance) const {
  const Tensor batches = num_batches_tracked + 1;
  const auto blend = [&](const Tensor& running, const Tensor& latest) {
    const Tensor change = latest.to(running.dtype()) - running;
    running.assign(running + (options_.momentum ? change * *options_.momentum : change / batches));
  };
  blend(running_mean, mean);
  blend(running_var, sample_variance);
  num_batches_tracked.assign(batches);
}

template <int axes>
std::string BatchNorm<axes>::describe() const {
  return fmt::format("{}({})", batch_norm_name(axes), channels_);
}

template class BatchNorm<1>;
template class BatchNorm<2>;

LayerNorm::LayerNorm(const Integers& normalized_shape, LayerNormOptions options, Location where)
    : eps_(options.eps) {
  const extend::Call call("LayerNorm", where);
  shape_ = Shape(normalized_shape.values());
  if (shape_.rank() == 0 || std::ranges::min(shape_) < 1) {
    extend::fail("normalized_shape must be one or more sizes of at least 1, but is {}", shape_);
  }
  detail::require_above_zero("eps", eps_);
  detail::require_floating("dtype", options.dtype);
  if (!options.elementwise_affine) return;
  weight = parameter("weight", ones(shape_, options.dtype));
  if (options.bias) bias = parameter("bias", zeros(shape_, options.dtype));
}

Tensor LayerNorm::forward(const Tensor& x) const {
  const extend::Call call("LayerNorm");
  const Shape shape = x.shape();
  const int axes = shape_.rank();
  if (shape.rank() < axes || !std::equal(shape_.begin(), shape_.end(), shape.end() - axes)) {
    extend::fail("expects an input [..., {}], but its shape is {}",
                 fmt::join(shape_.begin(), shape_.end(), ", "), shape);
  }
  const auto joined = [axes](const Tensor& t) { return axes == 1 ? t : flatten(t, -axes); };
  Tensor y = bias.defined() ? extend::layer_norm(joined(x), joined(weight), joined(bias), eps_)
                            : extend::standardize(joined(x), eps_);
  if (weight.defined() && !bias.defined()) y = y * joined(weight);
  return axes == 1 ? y : reshape(y, shape);
}

std::string LayerNorm::describe() const {
  return fmt::format("LayerNorm({})", detail::size_text(shape_));
}

}  // namespace gradus::nn
