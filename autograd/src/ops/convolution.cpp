// The convolution and its two transposes. Each is the gradient of one trilinear form, sum(y *
// conv(x, w)), by one of x, w and y, as a function of the other two. So each one's gradients are
// the others.
#include "kernels/convolution.hpp"

#include <gradus/convolution.hpp>
#include <gradus/pointwise.hpp>
#include <gradus/rearrange.hpp>

#include "graph/apply.hpp"
#include "ops/batch.hpp"
#include "ops/broadcast.hpp"
#include "ops/sliding.hpp"

namespace gradus {

using namespace detail;
using kernels::Convolution;

namespace {

// Of the trilinear form.
enum Factor : std::uint8_t { x_role, w_role, y_role };

// Inputs: those two of x, w and y, in that order, that it does not give. Attributes: a Convolution.
struct Convolve final : Op {
  constexpr Convolve(const char* op_name, Factor result)
      : Op(op_name, {.reads = {reads_input(1), reads_input(0)}, .has_device_kernel = true}),
        gives(result) {}

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    const Convolution settings = Convolution::from(in.attributes);
    const Index* a = in[0].sizes;
    const Index* b = in[1].sizes;
    const kernels::Pair front = gives == x_role   ? std::array{b[0], a[1] * settings.groups}
                                : gives == w_role ? std::array{b[1], a[1] / settings.groups}
                                                  : std::array{a[0], b[0]};
    return {in[0].dtype, std::array{front[0], front[1], settings.size[0], settings.size[1]}};
  }

  void compute(const Arguments& in, const View& out) const override {
    const auto kernel = std::array{kernels::convolve_to_input, kernels::convolve_to_weight,
                                   kernels::convolve}[gives];
    kernel(Convolution::from(in.attributes), in[0], in[1], out);
  }

  void backward(const Step& step, Sink& sink) const override;
  [[nodiscard]] Tensor batch(const Batch& batch) const override;

  [[nodiscard]] std::size_t role_of(std::size_t input) const {
    return input < gives ? input : input + 1;
  }

  Factor gives;
};

constexpr std::array convolution_ops{Convolve("conv_transpose2d", x_role),
                                     Convolve("conv2d_weight", w_role), Convolve("conv2d", y_role)};

void Convolve::backward(const Step& step, Sink& sink) const {
  for (std::size_t i = 0; i < 2; ++i) {
    if (!sink.wants(i)) continue;
    Convolution settings = Convolution::from(step.attributes());
    settings.size = {step.input_shape(i)[2], step.input_shape(i)[3]};
    // The upstream gradient takes the role of the result.
    std::array<Input, 2> inputs{step.upstream, step.input_node(1 - i)};
    if (gives > role_of(1 - i)) std::swap(inputs[0], inputs[1]);
    sink.add(i, convolution_ops[role_of(i)], Inputs(inputs), settings.attributes());
  }
}

// Rows that share a weight are more images. Otherwise each row is a group of channels.
Tensor Convolve::batch(const Batch& batch) const {
  const bool shares_weight = gives != w_role && !batch.inputs[gives == x_role ? 0 : 1].has_rows;
  const auto axis_of = [&](std::size_t role) { return shares_weight || role == w_role ? 0 : 1; };
  std::array<Tensor, 2> operands;
  std::array<Tensor, 2> whole;
  for (std::size_t i = 0; i < 2; ++i) {
    const int axis = axis_of(role_of(i));
    whole[i] = batch.with_rows(i);
    operands[i] = shares_weight && role_of(i) == w_role
                      ? batch.inputs[i].tensor
                      : flatten(movedim(whole[i], 0, axis), axis, axis + 1);
  }
  Convolution settings = Convolution::from(batch.attributes);
  std::array rows{Layout(view_of(whole[0])), Layout(view_of(whole[1]))};
  for (Layout& row : rows) row.erase_axis(0);
  const View a = rows[0].form();
  const View b = rows[1].form();
  Layout result = infer({std::array{&a, &b}, batch.attributes});
  result.insert_axis(axis_of(gives));
  result.sizes[axis_of(gives)] = batch.rows;

  if (!shares_weight) settings.groups *= std::max<Index>(batch.rows, 1);
  const Tensor merged = apply(*this, {operands[0], operands[1]}, settings.attributes());
  return movedim(reshape(merged, Shape(result.dims())), axis_of(gives), 0);
}

// The weight, of rank 4, once it is known to suit the images.
Tensor checked_weight(const Images& x, const Tensor& weight, Index groups, bool is_transposed) {
  const Shape shape = weight.shape();
  if (shape.rank() != x.axes + 2 || shape[2] == 0 || shape[-1] == 0) {
    fail("the weight must be [{}, {}] with at least one tap, not {}",
         is_transposed ? "in, out / groups" : "out, in / groups",
         x.axes == 1 ? "length" : "height, width", shape);
  }
  if (groups < 1 || groups > std::max<Index>(shape[0], 1) || shape[0] % groups != 0) {
    fail("the {} filters of the weight {} do not fall into {} groups", shape[0], shape, groups);
  }
  const Index channels = is_transposed ? shape[0] : shape[1] * groups;
  if (x.tensor.shape()[1] != channels) {
    fail("expects an input [batch, {}, {}], but its shape is {}", channels,
         x.axes == 1 ? "length" : "height, width", x.given);
  }
  return x.axes == 1 ? unsqueeze(weight, 2) : weight;
}

Tensor convolved(Factor role, const Images& x, const Tensor& weight, const Tensor& bias,
                 const Convolution& settings) {
  const Index channels = role == y_role ? weight.shape()[0] : weight.shape()[1] * settings.groups;
  if (bias.defined() && bias.shape() != Shape{channels}) {
    fail("{0} output channels need a bias of shape [{0}], not {1}", channels, bias.shape());
  }
  const DType dtype = std::max(x.tensor.dtype(), weight.dtype());
  std::array inputs{cast(x.tensor, dtype), cast(weight, dtype)};
  if (role == x_role) std::swap(inputs[0], inputs[1]);
  const Tensor y = apply(convolution_ops[role], {inputs[0], inputs[1]}, settings.attributes());
  return x.as_given(bias.defined() ? y + reshape(bias, {channels, 1, 1}) : y);
}

Tensor forward_convolution(const Images& x, const Tensor& weight, const Tensor& bias,
                           const ConvOptions& options) {
  const Tensor w = checked_weight(x, weight, options.groups.value, false);
  const auto stride = x.setting("stride", options.stride, 1);
  const auto padding = x.setting("padding", options.padding, 0);
  const auto dilation = x.setting("dilation", options.dilation, 1);
  const auto size = x.windows({w.shape()[2], w.shape()[3]}, stride, padding, dilation);
  return convolved(y_role, x, w, bias, {stride, padding, dilation, options.groups.value, size});
}

}  // namespace

Tensor conv1d(const Tensor& x, const Tensor& weight, const Tensor& bias, const ConvOptions& options,
              Location where) {
  const Call call("conv1d", where);
  return forward_convolution(Images(x, 1), weight, bias, options);
}

Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias, const ConvOptions& options,
              Location where) {
  const Call call("conv2d", where);
  return forward_convolution(Images(x, 2), weight, bias, options);
}

Tensor conv_transpose2d(const Tensor& x, const Tensor& weight, const Tensor& bias,
                        const ConvTransposeOptions& options, Location where) {
  const Call call("conv_transpose2d", where);
  const Images images(x, 2);
  const Tensor w = checked_weight(images, weight, options.groups.value, true);
  const auto stride = images.setting("stride", options.stride, 1);
  const auto padding = images.setting("padding", options.padding, 0);
  const auto dilation = images.setting("dilation", options.dilation, 1);
  kernels::Pair size = images.setting("output_padding", options.output_padding, 0);
  for (int axis = 0; axis < 2; ++axis) {
    if (size[axis] >= std::max(stride[axis], dilation[axis])) {
      fail("output_padding must be less than the stride {} or the dilation {}, but is {}",
           stride[axis], dilation[axis], size[axis]);
    }
    size[axis] += (images.size[axis] - 1) * stride[axis] - 2 * padding[axis] +
                  dilation[axis] * (w.shape()[2 + axis] - 1) + 1;
    if (size[axis] < 1) {
      fail("a padding of {} leaves no output from the input {}", padding[axis], images.given);
    }
  }
  return convolved(x_role, images, w, bias,
                   {stride, padding, dilation, options.groups.value, size});
}

}  // namespace gradus
