// The fused ops of batch normalisation: the moments of each channel, and a line for each channel.
#include "kernels/channels.hpp"

#include <gradus/create.hpp>
#include <gradus/extend.hpp>
#include <gradus/fused.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>

#include "graph/apply.hpp"
#include "ops/batch.hpp"
#include "ops/broadcast.hpp"

namespace gradus {

using namespace detail;

namespace {

// Input 0 is x [batch, channels, ...]. Unless an op says otherwise, it gives [2, channels].
struct ChannelOp : Op {
  using Op::Op;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    return {in[0].dtype, std::array{Index{2}, in[0].sizes[1]}};
  }
  [[nodiscard]] Tensor batch(const Batch& batch) const final {
    return batch_row_by_row(*this, batch);
  }
};

// `values` [channels], in the shape that broadcasts against x.
Tensor for_channels_of(const Tensor& x, const Tensor& values) {
  Shape column = values.shape();
  while (column.rank() < x.rank() - 1) column.push_back(1);
  return reshape(values, column);
}

// Its other inputs are the centre and the upstream gradient.
constexpr struct ChannelSums final : ChannelOp {
  using ChannelOp::ChannelOp;

  void compute(const Arguments& in, const View& out) const override {
    kernels::channel_sums(in[0], in[1], in[2], out);
  }
} channel_sums_op("channel_sums", {.differentiable = false});

// Its other inputs are the centre, the scale and the shift.
struct ChannelLines : ChannelOp {
  using ChannelOp::ChannelOp;

  [[nodiscard]] Layout infer(const Arguments& in) const final {
    return {in[0].dtype, in[0].dims()};
  }
  static void rescale(const Arguments& in, const View& out, kernels::Rescaling kind) {
    kernels::rescale_channels(in[0], in[1], in[2], in[3], out, kind);
  }
};

// The gradient of x is such a line too, for both of the ops below.
constexpr struct ChannelGradient final : ChannelLines {
  using ChannelLines::ChannelLines;

  void compute(const Arguments& in, const View& out) const override {
    rescale(in, out, kernels::Rescaling::gradient);
  }
  [[nodiscard]] bool accumulate(const Arguments& in, const View& out) const override {
    rescale(in, out, kernels::Rescaling::added_gradient);
    return true;
  }
} channel_gradient_op("channel_gradient", {.differentiable = false});

constexpr struct RescaleChannels final : ChannelLines {
  using ChannelLines::ChannelLines;

  void compute(const Arguments& in, const View& out) const override {
    rescale(in, out, kernels::Rescaling::value);
  }

  void backward(const Step& step, Sink& sink) const override {
    const Tensor scale = step.input(2);
    if (sink.wants(1) || sink.wants(2) || sink.wants(3)) {
      const Tensor sums =
          apply(channel_sums_op, {step.input_node(0), step.input_node(1), step.upstream});
      if (sink.wants(1)) sink.add(1, -extend::chain_product(scale, sums[0]));
      if (sink.wants(2)) sink.add(2, sums[1]);
      if (sink.wants(3)) sink.add(3, sums[0]);
    }
    if (!sink.wants(0)) return;
    const Tensor none = zeros_like(scale);
    sink.add(0, channel_gradient_op, {step.upstream, none, scale, none}, {});
  }

  [[nodiscard]] Tensor compose(std::span<const Tensor> inputs,
                               Sizes /*attributes*/) const override {
    const Tensor& x = inputs[0];
    return (x - for_channels_of(x, inputs[1])) * for_channels_of(x, inputs[2]) +
           for_channels_of(x, inputs[3]);
  }
} rescale_channels_op("rescale_channels", {.family = Family::fused,
                                           .reads = {~reads_output, ~reads_output, ~reads_output}});

constexpr struct ChannelMoments final : ChannelOp {
  using ChannelOp::ChannelOp;

  void compute(const Arguments& in, const View& out) const override {
    kernels::channel_moments(in[0], out);
  }

  // An element moves the mean by 1 / n, and the variance by 2 (x - mean) / n.
  void backward(const Step& step, Sink& sink) const override {
    const View& x = step.input_node(0).value;
    const Tensor each = step.upstream / (x.count / x.sizes[1]);
    sink.add(0, channel_gradient_op, {step.input_node(0), step.output()[0], 2 * each[1], each[0]},
             {});
  }

  [[nodiscard]] Tensor compose(std::span<const Tensor> inputs,
                               Sizes /*attributes*/) const override {
    const Tensor& x = inputs[0];
    std::vector<Index> others{0};
    for (int axis = 2; axis < x.rank(); ++axis) others.push_back(axis);
    const Tensor centre = mean(x, others);
    return stack({centre, mean(square(x - for_channels_of(x, centre)), others)});
  }
} channel_moments_op("channel_moments",
                     {.family = Family::fused, .reads = {reads_input(0) | reads_output}});

void require_channels(const Tensor& x) {
  require_floating(x.dtype(), "the input");
  if (x.rank() < 2) fail("needs an input [batch, channels, ...], not {}", x.shape());
}

Tensor on_channels(const Op& op, std::span<const Tensor> inputs) {
  return inputs[0].numel() > 0 ? apply_to(op, inputs) : op.compose(inputs, {});
}

}  // namespace

Tensor extend::channel_moments(const Tensor& x, Location where) {
  const Call call("channel_moments", where);
  require_channels(x);
  return on_channels(channel_moments_op, std::array{x});
}

Tensor extend::rescale_channels(const Tensor& x, const Tensor& centre, const Tensor& scale,
                                const Tensor& shift, Location where) {
  const Call call("rescale_channels", where);
  require_channels(x);
  std::array inputs{x, centre, scale, shift};
  const Shape channels{x.shape()[1]};
  if (centre.shape() != channels || scale.shape() != channels || shift.shape() != channels) {
    fail("an input {} needs a centre, a scale and a shift {}, not {}, {} and {}", x.shape(),
         channels, centre.shape(), scale.shape(), shift.shape());
  }
  const DType dtype = std::max({x.dtype(), centre.dtype(), scale.dtype(), shift.dtype()});
  for (Tensor& input : inputs) input = cast(std::move(input), dtype);
  return on_channels(rescale_channels_op, inputs);
}

}  // namespace gradus
