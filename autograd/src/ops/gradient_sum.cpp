// Adds gradients, in place wherever nobody else could see that.
#include "ops/gradient_sum.hpp"

#include <gradus/pointwise.hpp>

#include "graph/make_node.hpp"
#include "kernels/functions.hpp"
#include "ops/broadcast.hpp"
#include "ops/transfer.hpp"

namespace gradus::detail {
namespace {

bool is_writable(const Tensor& t) {
  return modes.is_eager() && t.defined() && node_of(t).is_exclusive();
}

}  // namespace

void add_in_place(const View& total, const View& term) {
  kernels::map(kernels::function_of<formulas::Add>, total.dtype, std::array{&total, &term}, total,
               false, 1);
}

Tensor fitted_to(Tensor term, const View& target) {
  if (!same_shape(view_of(term), target)) term = sum_to(term, target.dims());
  return moved_to(cast(std::move(term), target.dtype), target.device);
}

void GradientSum::add(Tensor term, const View& target) {
  term = fitted_to(std::move(term), target);
  if (!tensor_.defined()) {
    tensor_ = std::move(term);
  } else if (is_writable(tensor_)) {
    add_in_place(view_of(tensor_), view_of(term));
  } else if (is_writable(term)) {
    add_in_place(view_of(term), view_of(tensor_));
    tensor_ = std::move(term);
  } else {
    tensor_ = tensor_ + term;
  }
}

void GradientSum::add(const Op& op, Inputs inputs, Attributes attributes, const View& target) {
  if (op.merges && !modes.is_eager() && (merged_ == nullptr || merged_->op == &op)) {
    if (merged_ == nullptr) merged_ = std::make_unique<Merged>(Merged{&op, {}, {}});
    for (const Input input : inputs) merged_->inputs.push_back(handle_to(*input.node));
    merged_->attributes.insert(merged_->attributes.end(), attributes.begin(), attributes.end());
    return;
  }
  if (is_writable(tensor_)) {
    const InputViews views(inputs);
    const Arguments arguments = views.with(attributes);
    const Layout term = op.infer(arguments);
    const auto is_there = [&](Input input) { return input->value.device == target.device; };
    const bool fits = term.dtype == target.dtype &&
                      std::ranges::equal(term.dims(), target.dims()) &&
                      std::ranges::all_of(inputs, is_there);
    if (fits && op.accumulate(arguments, view_of(tensor_))) return;
  }
  add(apply(op, inputs, attributes), target);
}

Tensor GradientSum::peek(const View& target) {
  if (const auto merged = std::move(merged_)) {
    add(apply_to(*merged->op, merged->inputs, merged->attributes), target);
  }
  return has_number_ ? make_scalar(number(), target.dtype) : tensor_;
}

Tensor GradientSum::take(const View& target) {
  Tensor sum = peek(target);
  if (!is_kept_) tensor_ = {};
  return sum;
}

void GradientSum::replace(Tensor sum) {
  tensor_ = std::move(sum);
  number_ = -0.0;
  has_number_ = false;
}

}  // namespace gradus::detail
