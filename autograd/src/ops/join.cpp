// cat and stack, whose transposes are slices.
#include <gradus/rearrange.hpp>

#include "base/parallel.hpp"
#include "kernels/copy.hpp"
#include "ops/linear_family.hpp"
#include "ops/views.hpp"

namespace gradus {

using namespace detail;

namespace {

// Attributes: the axis.
class Join final : public Op {
 public:
  constexpr Join(const char* op_name, bool adds_axis)
      : Op(op_name, {.family = Family::linear, .attribute_kinds = "a", .has_device_kernel = true}),
        adds_axis_(adds_axis) {}

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    const Index axis = in.attributes[0];
    Layout joined(in[0]);
    if (adds_axis_) joined.insert_axis(axis);
    joined.sizes[axis] = 0;
    for (std::size_t i = 0; i < in.inputs.size(); ++i) {
      bool agrees = in[i].rank == in[0].rank;
      for (Index other = 0; agrees && other < in[0].rank; ++other) {
        agrees = in[i].sizes[other] == in[0].sizes[other] || (other == axis && !adds_axis_);
      }
      if (!agrees) {
        fail("tensor {} has the shape {} and tensor 0 has {}, but they must agree{}", i,
             in[i].shape(), in[0].shape(),
             adds_axis_ ? "" : fmt::format(" apart from axis {}", axis));
      }
      joined.sizes[axis] += window(in[i], axis, 0).size;
      joined.dtype = std::max(joined.dtype, in[i].dtype);
    }
    return {joined.dtype, joined.dims()};
  }

  void compute(const Arguments& in, const View& out) const override {
    // A thread takes its rows from every part, since a narrow part shares cache lines with the
    // next.
    const Index axis = in.attributes[0];
    const Index work = axis > 0 && out.device == cpu && out.sizes[0] >= 64 ? out.count : 0;
    parallel_for(out.sizes[0], 1, work, [&](Index begin, Index end) {
      Index start = 0;
      for (const View* part : in.inputs) {
        const Window place = window(*part, axis, start);
        Layout source(*part);
        Layout target = place.of(out);
        if (axis > 0) {
          source.narrow(0, begin, end - begin);
          target.narrow(0, begin, end - begin);
        }
        kernels::copy(source.at(part->data), target.at(out.data));
        start += place.size;
      }
    });
  }

  void backward(const Step& step, Sink& sink) const override {
    Index start = 0;
    for (std::size_t i = 0; i < step.node.input_count; ++i) {
      const Window place = window(step.input_node(i).value, step.attributes()[0], start);
      if (sink.wants(i)) sink.add(i, look_through(step.upstream, place));
      start += place.size;
    }
  }

  [[nodiscard]] Tensor tangent(const Applied& applied, Tangents tangents) const override {
    return linear_tangent(applied, tangents);
  }

  [[nodiscard]] Tensor join(const std::vector<Tensor>& tensors, Index axis, Location where) const {
    const Call call(name, where);
    if (tensors.empty()) fail("needs at least one tensor");
    const pool::Vector<Input> inputs(tensors.begin(), tensors.end());
    return apply(*this, inputs, {checked_axis(axis, inputs[0]->value.dims(), adds_axis_ ? 1 : 0)});
  }

 private:
  [[nodiscard]] Window window(const View& part, Index axis, Index start) const {
    return {axis, start, adds_axis_ ? 1 : part.sizes[axis], 1, adds_axis_};
  }

  bool adds_axis_;
};

constexpr Join cat_op("cat", false);
constexpr Join stack_op("stack", true);

}  // namespace

Tensor cat(const std::vector<Tensor>& tensors, Integer axis, Location where) {
  return cat_op.join(tensors, axis.value, where);
}

Tensor stack(const std::vector<Tensor>& tensors, Integer axis, Location where) {
  return stack_op.join(tensors, axis.value, where);
}

}  // namespace gradus
