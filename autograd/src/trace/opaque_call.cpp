// Calls a user's function from a replay.
#include "trace/opaque_call.hpp"

#include "graph/make_node.hpp"
#include "kernels/copy.hpp"

namespace gradus::detail {
namespace {

class OpaqueCall final : public Op {
 public:
  OpaqueCall(ListFunction function, std::size_t which, const View& example)
      : Op("custom_op", {.differentiable = false, .checks_values = true, .calls_user = true}),
        function_(std::move(function)),
        which_(which),
        dtype_(example.dtype),
        shape_(example.shape()) {}

  [[nodiscard]] Layout infer(const Arguments& /*in*/) const override { return {dtype_, shape_}; }

  void compute(const Arguments& in, const View& out) const override {
    // Copies, because the function may keep them, and the arena will be used again.
    TensorList inputs;
    for (const View* input : in.inputs) {
      inputs.push_back(make_tensor(Layout(input->dtype, input->dims())));
      kernels::copy(*input, view_of(inputs.back()));
    }
    const NoGrad untracked;
    const TensorList results = function_(inputs);
    if (which_ >= results.size() || !results[which_].defined() ||
        results[which_].shape() != shape_) {
      fail("a custom op no longer returns the shape {}, as it did when it was recorded", shape_);
    }
    kernels::copy(view_of(results[which_]), out);
  }

 private:
  ListFunction function_;
  std::size_t which_;
  DType dtype_;
  Shape shape_;
};

}  // namespace

std::shared_ptr<const Op> opaque_call(ListFunction function, std::size_t which,
                                      const View& example) {
  return std::make_shared<OpaqueCall>(std::move(function), which, example);
}

}  // namespace gradus::detail
