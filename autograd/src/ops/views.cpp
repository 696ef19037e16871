// The linear ops that only describe their input's memory anew: reshape, transpose and slice.
#include "ops/views.hpp"

#include <gradus/rearrange.hpp>
#include <optional>

#include "kernels/copy.hpp"
#include "ops/batch.hpp"
#include "ops/gradient_sum.hpp"
#include "ops/linear_family.hpp"

namespace gradus {

using namespace detail;

namespace {

// Strides that walk `view` in row-major order under another shape, if there are any.
std::optional<Layout> restrided(const View& view, Sizes shape) {
  Layout layout(view.dtype, shape, view.device);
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
    const Layout dense(out.dtype, in[0].dims(), out.device);
    kernels::copy(in[0], dense.at(out.data));
  }
  void transpose(const Step& step, std::size_t /*input*/, Sink& sink) const override {
    sink.add(0, apply(*this, {step.upstream}, step.input_shape(0)));
  }
} reshape_op("reshape", "s");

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
} transpose_op("transpose", "aa");

// The transpose of slices: zeros, with each input added in its window. Taking any number at once
// keeps the way back from n slices O(n). Attributes: for each input, a Window and the shape.
struct Unslice final : LinearOp {
  constexpr Unslice() : LinearOp("unslice", "") { merges = true; }

  static Sizes term(Sizes attributes, std::size_t terms, std::size_t i) {
    const std::size_t each = attributes.size() / terms;
    return attributes.subspan(i * each, each);
  }

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    return {in[0].dtype, term(in.attributes, in.inputs.size(), 0).subspan(Window::attribute_count)};
  }
  void compute(const Arguments& in, const View& out) const override {
    kernels::fill_with_zeros(out);
    write(in, out, in.inputs.size() > 1);
  }
  [[nodiscard]] bool accumulate(const Arguments& in, const View& out) const override {
    write(in, out, true);
    return true;
  }
  static void write(const Arguments& in, const View& out, bool adds) {
    for (std::size_t i = 0; i < in.inputs.size(); ++i) {
      const Layout part = Window::from(term(in.attributes, in.inputs.size(), i)).of(out);
      adds ? add_in_place(part.at(out.data), in[i]) : kernels::copy(in[i], part.at(out.data));
    }
  }
  void transpose(const Step& step, std::size_t input, Sink& sink) const override {
    const Window window = Window::from(term(step.attributes(), step.node.input_count, input));
    sink.add(input, look_through(step.upstream, window));
  }
  [[nodiscard]] Tensor batch(const Batch& batch) const override {
    pool::Vector<Tensor> parts;
    pool::Vector<Index> attributes;
    for (std::size_t i = 0; i < batch.inputs.size(); ++i) {
      parts.push_back(batch.with_rows(i));
      const Sizes own = term(batch.attributes, batch.inputs.size(), i);
      const auto first = attributes.insert(attributes.end(), own.begin(), own.end());
      ++*first;
      attributes.insert(first + Window::attribute_count, batch.rows);
    }
    return apply_to(*this, parts, attributes);
  }
};

constexpr Unslice unslice_op;

// Attributes: a Window.
struct Slice final : LinearOp {
  using LinearOp::LinearOp;

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    return Window::from(in.attributes).of(in[0]);
  }
  void transpose(const Step& step, std::size_t /*input*/, Sink& sink) const override {
    sink.add(0, unslice_op, {step.upstream},
             ShapedAttributes(step.attributes(), step.input_shape(0)));
  }
};

constexpr Slice slice_op("slice", "a");
constexpr Slice select_op("select", "a");

}  // namespace

void Window::narrow(Layout& layout) const {
  layout.narrow(axis, start, size);
  layout.strides[axis] *= step;
  if (drops_axis) layout.erase_axis(axis);
}

Layout Window::of(const View& whole) const {
  Layout layout(whole);
  narrow(layout);
  return layout;
}

Tensor detail::look_through(const Tensor& t, Window window) {
  return apply(window.drops_axis ? select_op : slice_op, {t}, Sizes(window.attributes()));
}

const Op& detail::window_op() { return slice_op; }

Tensor detail::embed(const Tensor& part, Window window, Sizes whole) {
  return apply(unslice_op, {part}, ShapedAttributes(Sizes(window.attributes()), whole));
}

Window detail::window_at(Sizes dims, Index axis, Index index) {
  const Index along = checked_axis(axis, dims);
  if (index < -dims[along] || index >= dims[along]) {
    fail("index {} is out of range for axis {} of the shape {}", index, along, Shape(dims));
  }
  return {along, index + (index < 0 ? dims[along] : 0), 1, 1, true};
}

Window detail::window_of(Sizes dims, Index axis, Index start, Index stop, Index step) {
  if (step < 1) fail("the step must be at least 1, not {}; use flip to reverse an axis", step);
  const Index along = checked_axis(axis, dims);
  const auto bound = [size = dims[along]](Index position) {
    return std::clamp<Index>(position < 0 ? position + size : position, 0, size);
  };
  const Index span = bound(stop) - bound(start);
  const Index size = span > 0 ? (span - 1) / step + 1 : 0;
  return {along, bound(start), size, size > 1 ? step : 1};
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

Tensor slice(const Tensor& t, Integer axis, Integer start, Integer stop, Integer step,
             Location where) {
  const Call call("slice", where);
  return look_through(
      t, window_of(view_of(t).dims(), axis.value, start.value, stop.value, step.value));
}

Tensor select(const Tensor& t, Integer axis, Integer index, Location where) {
  const Call call("select", where);
  return look_through(t, window_at(view_of(t).dims(), axis.value, index.value));
}

Tensor Tensor::operator[](Subscript index) const {
  const Call call("operator[]", index.where);
  return select(*this, 0, index);
}

}  // namespace gradus
