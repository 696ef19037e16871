// The linear ops that only describe their input's memory anew: reshape, transpose and slice.
#include "ops/views.hpp"

#include <gradus/rearrange.hpp>
#include <optional>

#include "kernels/copy.hpp"
#include "ops/gradient_sum.hpp"
#include "ops/linear_family.hpp"

namespace gradus {

using namespace detail;

namespace {

// Strides that walk `view` in row-major order under another shape, if there are any.
std::optional<Layout> restrided(const View& view, Sizes shape) {
  Layout layout(view.dtype, shape);
  layout.is_view = true;
  if (view.dense) return layout;
  // From the innermost axis outward, each new axis must fit into an evenly spaced run of old ones.
  int old_axis = view.rank;
  Index run = 1;
  Index stride = 1;
  for (int axis = layout.rank - 1; axis >= 0; --axis) {
    while (run % shape[axis] != 0) {
      if (view.sizes[--old_axis] == 1) continue;
      if (run == 1) stride = view.strides[old_axis];
      if (view.strides[old_axis] != stride * run) return std::nullopt;
      run *= view.sizes[old_axis];
    }
    layout.strides[axis] = stride;
    stride *= shape[axis];
    run /= shape[axis];
  }
  return layout;
}

// Attributes: the shape.
constexpr struct Reshape final : LinearOp {
  using LinearOp::LinearOp;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    return restrided(in[0], in.attributes).value_or(Layout(in[0].dtype, in.attributes));
  }
  void compute(const Arguments& in, const View& out) const override {
    const Layout dense(out.dtype, in[0].dims());
    kernels::copy(in[0], dense.at(out.data));
  }
  void transpose(const Step& step, std::size_t /*input*/, Sink& sink) const override {
    sink.add(0, apply(*this, {step.upstream}, step.input_shape(0)));
  }
} reshape_op("reshape");

// Attributes: the two axes.
constexpr struct Transpose final : LinearOp {
  using LinearOp::LinearOp;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    Layout layout(in[0]);
    layout.swap_axes(in.attributes[0], in.attributes[1]);
    return layout;
  }
  void transpose(const Step& step, std::size_t /*input*/, Sink& sink) const override {
    sink.add(0, apply(*this, {step.upstream}, step.attributes()));
  }
} transpose_op("transpose");

// Zeros around its input: the transpose of a slice. Attributes: a Window, and the shape.
constexpr struct Unslice final : LinearOp {
  using LinearOp::LinearOp;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    return {in[0].dtype, in.attributes.subspan(4)};
  }
  void compute(const Arguments& in, const View& out) const override {
    kernels::fill_with_zeros(out);
    const Layout part = Window::from(in.attributes).of(out);
    kernels::copy(in[0], part.at(out.data));
  }
  // Touches only the window, so that reading n entries one by one costs O(n) on the way back too.
  [[nodiscard]] bool accumulate(const Arguments& in, const View& out) const override {
    const Layout part = Window::from(in.attributes).of(out);
    add_in_place(part.at(out.data), in[0]);
    return true;
  }
  void transpose(const Step& step, std::size_t /*input*/, Sink& sink) const override {
    sink.add(0, look_through(step.upstream, Window::from(step.attributes())));
  }
} unslice_op("unslice");

// Attributes: a Window.
struct Slice final : LinearOp {
  using LinearOp::LinearOp;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    return Window::from(in.attributes).of(in[0]);
  }
  void transpose(const Step& step, std::size_t /*input*/, Sink& sink) const override {
    const Sizes window = step.attributes();
    sink.add(0, unslice_op, {step.upstream},
             ShapedAttributes({window[0], window[1], window[2], window[3]}, step.input_shape(0)));
  }
};

constexpr Slice slice_op("slice");
constexpr Slice select_op("select");

}  // namespace

Layout Window::of(const View& whole) const {
  Layout layout(whole);
  layout.narrow(axis, start, size);
  if (drops_axis) layout.erase_axis(axis);
  return layout;
}

Tensor detail::look_through(const Tensor& t, Window window) {
  return apply(window.drops_axis ? select_op : slice_op, {t},
               {window.axis, window.start, window.size, Index{window.drops_axis}});
}

Tensor reshape(const Tensor& t, const Shape& shape, Location where) {
  const Call call("reshape", where);
  const View& view = view_of(t);
  Shape sizes = shape;
  if (std::ranges::count(sizes, -1) > 1)
    fail("only one size may be -1, but the shape is {}", shape);
  if (Index* open = std::ranges::find(sizes, -1); open != sizes.end()) {
    *open = 1;
    const Index others = checked_count(sizes);
    if (others == 0) fail("the -1 in {} could be any size, as another size is 0", shape);
    *open = view.count / others;
  }
  if (checked_count(sizes) != view.count) {
    fail("the {} elements of the shape {} do not fill the shape {}", view.count, view.shape(),
         shape);
  }
  return apply(reshape_op, {t}, Sizes(sizes));
}

Tensor transpose(const Tensor& t, Location where) {
  const Call call("transpose", where);
  if (view_of(t).rank < 2) fail("needs two axes to swap, but the shape is {}", t.shape());
  return transpose(t, -2, -1);
}

Tensor transpose(const Tensor& t, Integer a, Integer b, Location where) {
  const Call call("transpose", where);
  const Sizes dims = view_of(t).dims();
  return apply(transpose_op, {t}, {checked_axis(a.value, dims), checked_axis(b.value, dims)});
}

Tensor slice(const Tensor& t, Integer axis, Integer start, Integer stop, Location where) {
  const Call call("slice", where);
  const Sizes dims = view_of(t).dims();
  const Index along = checked_axis(axis.value, dims);
  const auto bound = [size = dims[along]](Index position) {
    return std::clamp<Index>(position < 0 ? position + size : position, 0, size);
  };
  const Index first = bound(start.value);
  return look_through(t, {along, first, std::max<Index>(bound(stop.value) - first, 0)});
}

Tensor Tensor::operator[](Subscript index) const {
  const Call call("operator[]", index.where);
  const View& view = view_of(*this);
  if (view.rank == 0 || index.value < -view.sizes[0] || index.value >= view.sizes[0]) {
    fail("index {} is out of range for the shape {}", index.value, view.shape());
  }
  return look_through(*this, {0, index.value + (index.value < 0 ? view.sizes[0] : 0), 1, true});
}

}  // namespace gradus
