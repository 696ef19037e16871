// Pooling. The largest of each window is a fused op, and in simpler ops a gather of the winners.
// The other kinds are composed.
#include "kernels/pooling.hpp"

#include <gradus/convolution.hpp>
#include <gradus/create.hpp>
#include <gradus/indexing.hpp>
#include <gradus/matmul.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>
#include <gradus/reduce.hpp>

#include "base/parallel.hpp"
#include "graph/apply.hpp"
#include "ops/sliding.hpp"

namespace gradus {

using namespace detail;
using kernels::Pair;
using kernels::Pooling;

namespace {

Layout one_for_each_window(const Arguments& in, DType dtype) {
  Shape shape = in[0].shape();
  std::ranges::copy(Pooling::from(in.attributes).size, shape.end() - 2);
  return {dtype, shape};
}

// All three ops take images with any leading axes, and a Pooling as attributes.
constexpr struct MaxPoolPositions final : Op {
  using Op::Op;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    return one_for_each_window(in, i64);
  }
  void compute(const Arguments& in, const View& out) const override {
    kernels::max_pool_positions(Pooling::from(in.attributes), in[0], out);
  }
} max_pool_positions_op("max_pool_positions",
                        {.differentiable = false, .by_rows = true, .has_device_kernel = true});

// Its second input is the upstream gradient.
constexpr struct MaxPoolGradient final : Op {
  using Op::Op;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    return {in[0].dtype, in[0].dims()};
  }
  void compute(const Arguments& in, const View& out) const override {
    kernels::max_pool_gradient(Pooling::from(in.attributes), in[0], in[1], out);
  }
} max_pool_gradient_op("max_pool_gradient",
                       {.differentiable = false, .by_rows = true, .has_device_kernel = true});

constexpr struct MaxPool final : Op {
  using Op::Op;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    return one_for_each_window(in, in[0].dtype);
  }
  void compute(const Arguments& in, const View& out) const override {
    kernels::max_pool(Pooling::from(in.attributes), in[0], out);
  }
  void backward(const Step& step, Sink& sink) const override {
    sink.add(0, max_pool_gradient_op, {step.input_node(0), step.upstream}, step.attributes());
  }
  [[nodiscard]] Tensor compose(std::span<const Tensor> inputs, Sizes attributes) const override {
    const Tensor winners = apply(max_pool_positions_op, {inputs[0]}, attributes);
    return reshape(gather(flatten(inputs[0], -2), -1, flatten(winners, -2)), winners.shape());
  }
} max_pool_op("max_pool", {.family = Family::fused,
                           .reads = {reads_input(0)},
                           .by_rows = true,
                           .has_device_kernel = true});

Pooling checked_pooling(const Images& x, const Integers& kernel_size,
                        const MaxPoolOptions& options) {
  const Pair kernel = x.setting("kernel_size", kernel_size, 1);
  const Pair stride =
      options.stride.values().empty() ? kernel : x.setting("stride", options.stride, 1);
  const Pair padding = x.setting("padding", options.padding, 0);
  const Pair dilation = x.setting("dilation", options.dilation, 1);
  const Pair size = x.windows(kernel, stride, padding, dilation, options.ceil_mode);
  for (int axis = 0; axis < 2; ++axis) {
    if (2 * padding[axis] > kernel[axis]) {
      fail("padding must be at most half of the kernel_size {}, but is {}", kernel[axis],
           padding[axis]);
    }
    for (Index i = 0; i < size[axis] && i * stride[axis] < padding[axis]; ++i) {
      const Index before = padding[axis] - i * stride[axis];
      if (round_up(before, dilation[axis]) - before < x.size[axis]) continue;
      fail("with a dilation of {}, a window misses the input {}", dilation[axis], x.given);
    }
  }
  return {kernel, stride, padding, dilation, size};
}

Tensor max_pooled(const Images& x, const Integers& kernel_size, const MaxPoolOptions& options) {
  const Pooling settings = checked_pooling(x, kernel_size, options);
  return x.as_given(apply(max_pool_op, {x.tensor}, settings.attributes()));
}

// A convolution with ones, divided by how many elements count in each window.
Tensor average_pooled(const Images& x, const Integers& kernel_size, const AvgPoolOptions& options) {
  const auto [kernel, stride, padding, dilation, size] =
      checked_pooling(x, kernel_size, {options.stride, options.padding, 1, options.ceil_mode});
  const DType dtype = x.tensor.dtype();
  Pair overhang{};
  for (int axis = 0; axis < 2; ++axis) {
    const Index last_end = (size[axis] - 1) * stride[axis] + kernel[axis];
    overhang[axis] = std::max<Index>(0, last_end - x.size[axis] - 2 * padding[axis]);
  }
  Tensor planes = unsqueeze(flatten(x.tensor, 0, 1), 1);
  if (overhang != Pair{}) planes = pad(planes, {0, overhang[1], 0, overhang[0]});
  const Tensor sums = conv2d(planes, ones({1, 1, kernel[0], kernel[1]}, dtype).to(planes.device()),
                             {}, {{stride[0], stride[1]}, {padding[0], padding[1]}});
  const Tensor totals = reshape(sums, {x.tensor.shape()[0], x.tensor.shape()[1], size[0], size[1]});
  if (overhang == Pair{} && (options.count_include_pad || padding == Pair{})) {
    return x.as_given(totals / (kernel[0] * kernel[1]));
  }
  std::array<Tensor, 2> counts;
  for (int axis = 0; axis < 2; ++axis) {
    const Index margin = options.count_include_pad ? padding[axis] : 0;
    const Tensor starts = arange(size[axis]) * stride[axis] - padding[axis];
    counts[axis] = minimum(starts + kernel[axis], x.size[axis] + margin) - maximum(starts, -margin);
  }
  return x.as_given(totals / outer(counts[0], counts[1]).to(dtype).to(sums.device()));
}

// `pool(t, kernel)` takes windows that lie side by side. Uneven ones are taken one at a time, along
// the rows first, so that the first of a tie is still the first in row-major order.
Tensor adaptively(const Images& x, const Integers& output_size,
                  Tensor (*pool)(const Tensor&, Pair)) {
  const Pair counts = x.setting("output_size", output_size, 1);
  if (x.size[0] % counts[0] == 0 && x.size[1] % counts[1] == 0) {
    return x.as_given(pool(x.tensor, {x.size[0] / counts[0], x.size[1] / counts[1]}));
  }
  Tensor t = x.tensor;
  for (const int axis : {1, 0}) {
    std::vector<Tensor> parts;
    for (Index i = 0; i < counts[axis]; ++i) {
      const auto [start, stop] = kernels::adaptive_reach(i, counts[axis], x.size[axis]);
      Pair kernel{1, 1};
      kernel[axis] = stop - start;
      parts.push_back(pool(slice(t, 2 + axis, start, stop), kernel));
    }
    t = cat(parts, 2 + axis);
  }
  return x.as_given(t);
}

Tensor block_means(const Tensor& t, Pair kernel) {
  const Shape s = t.shape();
  return mean(reshape(t, {s[0], s[1], s[2] / kernel[0], kernel[0], s[3] / kernel[1], kernel[1]}),
              {3, 5});
}

Tensor block_maxima(const Tensor& t, Pair kernel) {
  const Pair size{t.shape()[2] / kernel[0], t.shape()[3] / kernel[1]};
  return apply(max_pool_op, {t}, Pooling{kernel, kernel, {0, 0}, {1, 1}, size}.attributes());
}

Tensor adaptive_maxima(const Images& x, const Integers& output_size) {
  const Pair size = x.setting("output_size", output_size, 1);
  const bool is_even = x.size[0] % size[0] == 0 && x.size[1] % size[1] == 0;
  if (is_even || x.tensor.device() != cpu) return adaptively(x, output_size, block_maxima);
  const Pair kernel{divide_up(x.size[0], size[0]), divide_up(x.size[1], size[1])};
  const Pooling settings{kernel, {0, 0}, {0, 0}, {1, 1}, size};
  return x.as_given(apply(max_pool_op, {x.tensor}, settings.attributes()));
}

}  // namespace

Tensor max_pool1d(const Tensor& x, const Integers& kernel_size, const MaxPoolOptions& options,
                  Location where) {
  const Call call("max_pool1d", where);
  return max_pooled(Images(x, 1), kernel_size, options);
}

Tensor max_pool2d(const Tensor& x, const Integers& kernel_size, const MaxPoolOptions& options,
                  Location where) {
  const Call call("max_pool2d", where);
  return max_pooled(Images(x, 2), kernel_size, options);
}

Tensor avg_pool1d(const Tensor& x, const Integers& kernel_size, const AvgPoolOptions& options,
                  Location where) {
  const Call call("avg_pool1d", where);
  return average_pooled(Images(x, 1), kernel_size, options);
}

Tensor avg_pool2d(const Tensor& x, const Integers& kernel_size, const AvgPoolOptions& options,
                  Location where) {
  const Call call("avg_pool2d", where);
  return average_pooled(Images(x, 2), kernel_size, options);
}

Tensor adaptive_avg_pool1d(const Tensor& x, const Integers& output_size, Location where) {
  const Call call("adaptive_avg_pool1d", where);
  return adaptively(Images(x, 1), output_size, block_means);
}

Tensor adaptive_avg_pool2d(const Tensor& x, const Integers& output_size, Location where) {
  const Call call("adaptive_avg_pool2d", where);
  return adaptively(Images(x, 2), output_size, block_means);
}

Tensor adaptive_max_pool1d(const Tensor& x, const Integers& output_size, Location where) {
  const Call call("adaptive_max_pool1d", where);
  return adaptive_maxima(Images(x, 1), output_size);
}

Tensor adaptive_max_pool2d(const Tensor& x, const Integers& output_size, Location where) {
  const Call call("adaptive_max_pool2d", where);
  return adaptive_maxima(Images(x, 2), output_size);
}

}  // namespace gradus
