// The linear op that replaces a box within a tensor.
#include "ops/paste.hpp"

#include "kernels/copy.hpp"
#include "ops/batch.hpp"
#include "ops/broadcast.hpp"
#include "ops/constant.hpp"
#include "ops/linear_family.hpp"
#include "ops/transfer.hpp"

namespace gradus::detail {
namespace {

// Inputs: the background and the patch. Attributes: the windows.
constexpr struct Paste final : LinearOp {
  using LinearOp::LinearOp;

  static pool::Vector<Window> windows_in(Sizes attributes) {
    pool::Vector<Window> windows;
    for (; !attributes.empty(); attributes = attributes.subspan(Window::attribute_count))
      windows.push_back(Window::from(attributes));
    return windows;
  }

  [[nodiscard]] Layout infer(const Arguments& in) const override {
    return {in[0].dtype, in[0].dims()};
  }

  void compute(const Arguments& in, const View& out) const override {
    kernels::copy(in[0], out);
    Layout box(out);
    for (const Window window : windows_in(in.attributes)) window.narrow(box);
    kernels::copy(in[1], box.at(out.data));
  }

  void transpose(const Step& step, std::size_t input, Sink& sink) const override {
    const pool::Vector<Window> windows = windows_in(step.attributes());
    Tensor part = step.upstream;
    if (input == 0) return sink.add(0, paste(part, constant(0, part.dtype()), windows));
    for (const Window window : windows) part = look_through(part, window);
    sink.add(1, part);
  }

  [[nodiscard]] Tensor batch(const Batch& batch) const override {
    pool::Vector<Window> windows = windows_in(batch.attributes);
    for (Window& window : windows) ++window.axis;
    return paste(batch.with_rows(0), batch.with_rows(1), windows);
  }
} paste_op("paste", "");

}  // namespace

Tensor paste(const Tensor& background, const Tensor& patch, std::span<const Window> windows) {
  Layout box(view_of(background));
  pool::Vector<Index> attributes;
  for (const Window window : windows) {
    window.narrow(box);
    std::ranges::copy(window.attributes(), std::back_inserter(attributes));
  }
  const Tensor placed = patch.rank() == 0 ? moved_to(patch, background.device()) : patch;
  return apply(paste_op, {background, expand_to(placed, box.dims())}, Sizes(attributes));
}

}  // namespace gradus::detail
