// The interceptor that widens every float, swaps in the stand-ins and diverts writes to shadows.
#include "inspect/check/sandbox.hpp"

#include "base/scoped.hpp"
#include "engine/sweep.hpp"
#include "ops/broadcast.hpp"

namespace gradus::detail {
namespace {

Tensor widened(const Tensor& t) { return view_of(t).dtype == f32 ? cast(t, f64) : t; }

}  // namespace

Sandbox::Sandbox(std::function<Tensor()> function, const std::vector<Tensor>& parameters)
    : function_(std::move(function)), parameters_(parameters) {
  outer_ = nullptr;
  for (const Tensor& parameter : parameters) stand_ins_.push_back(variable(widened(parameter)));
}

Tensor Sandbox::run(std::vector<Application>* log) {
  replacements_.clear();
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    replacements_[&node_of(parameters_[i])] = {parameters_[i], stand_ins_[i]};
    stand_ins_[i].zero_grad();
  }
  KeyStream keys = first_keys_;
  const Scoped own_keys(private_keys, &keys);
  const Scoped logging(log_, log);
  const Scoped tracking(modes.tracking, true);
  const Scoped intercepting(modes.interceptor, this);
  const Tensor result = [&] {
    const Callback callback;
    return function_();
  }();
  return copy_as(result, f64, view_of(result).dims());
}

std::vector<std::vector<double>> Sandbox::gradients(const Tensor& result, const Tensor& upstream,
                                                    const Visit& visit) {
  std::vector<Node*> targets;
  std::vector<std::vector<double>> gradients;
  for (const Tensor& each : stand_ins_) {
    targets.push_back(&node_of(each));
    gradients.emplace_back(each.numel());
  }
  if (!node_of(result).tracked || targets.empty()) return gradients;

  KeyStream keys = first_keys_;
  const Scoped own_keys(private_keys, &keys);
  const Scoped intercepting(modes.interceptor, this);
  const NoGrad first_order;
  Sweep sweep(node_of(result), {.targets = targets, .keeps_all = true});
  sweep.run(upstream);
  for (const Place place : sweep.kept()) {
    Node& node = sweep.ancestry().node(place);
    const Tensor gradient = sweep.take(place);
    if (gradient.defined() && node.value.data != nullptr) visit(handle_to(node), gradient);
  }
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const Tensor gradient = sweep.gradient_of(*targets[i]);
    if (gradient.defined()) gradients[i] = gradient.to_vector<double>();
  }
  return gradients;
}

Tensor Sandbox::apply(const Op& op, Inputs inputs, Attributes attributes) {
  const Scoped plain(modes.interceptor, nullptr);
  std::vector<Tensor> operands;
  for (const Input input : inputs) operands.push_back(widened(handle_to(stand_in(*input.node))));
  std::vector<Index> settings(attributes.begin(), attributes.end());
  if (is_conversion(op) && settings[0] == static_cast<Index>(f32)) {
    settings[0] = static_cast<Index>(f64);
  }
  Tensor result = apply_to(op, operands, settings);
  if (log_ != nullptr) log_->push_back({std::move(operands), result});
  return result;
}

Node& Sandbox::stand_in(Node& node) {
  const auto found = replacements_.find(&node);
  return found != replacements_.end() ? node_of(found->second.copy) : node;
}

Node& Sandbox::to_write(Node& leaf) {
  Replacement& replacement = replacements_[&leaf];
  if (!replacement.copy.defined()) {
    const Scoped plain(modes.interceptor, nullptr);
    const Tensor original = handle_to(leaf);
    const Tensor value = widened(original);
    replacement = {original, leaf.role == Role::variable ? variable(value) : extend::buffer(value)};
    node_of(replacement.copy).tracked = leaf.tracked;
  }
  return node_of(replacement.copy);
}

}  // namespace gradus::detail
