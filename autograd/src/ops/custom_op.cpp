// The general family: ops whose forward and backward are functions of Tensors.
#include <gradus/custom_op.hpp>

#include "graph/apply.hpp"
#include "ops/identity.hpp"

namespace gradus::detail {
namespace {

// A node of one of these ops is a view of a value that was computed before. That is its input 0,
// and the inputs that it stands for follow.
Tensor stand_for(const std::shared_ptr<const Op>& op, const Tensor& value,
                 std::span<const Input> inputs) {
  const Tensor untracked = detach(value);
  pool::Vector<Input> all{untracked};
  all.insert(all.end(), inputs.begin(), inputs.end());
  Tensor result = apply(*op, Inputs(all), {});
  node_of(result).make_annex().custom_op = op;
  return result;
}

// A gradient that was computed from raw values, whose own derivative is therefore unknown.
class OpaqueGradient final : public IdentityOp {
 public:
  explicit OpaqueGradient(std::string owner)
      : IdentityOp("opaque_gradient", {.wraps_value = true}), owner_(std::move(owner)) {}

  void backward(const Step& /*step*/, Sink& /*sink*/) const override {
    fail(
        "the backward rule of the custom op \"{}\" reads raw values, so it cannot be "
        "differentiated; write it in Tensor ops",
        owner_);
  }

 private:
  std::string owner_;
};

class Custom final : public IdentityOp, public std::enable_shared_from_this<Custom> {
 public:
  explicit Custom(CustomRule definition)
      : IdentityOp("", {.reads = {reads_everything, reads_everything, reads_everything},
                        .wraps_value = true}),
        rule(std::move(definition)) {
    name = rule.name.c_str();
  }

  void backward(const Step& step, Sink& sink) const override {
    std::vector<Tensor> inputs;
    for (std::size_t i = 1; i < step.node.input_count; ++i) inputs.push_back(step.input(i));
    const std::uint64_t raw_reads = modes.raw_reads;
    const std::vector<Tensor> gradients = [&] {
      const Callback callback;
      return rule.backward(step.upstream, step.output(), inputs);
    }();
    const bool is_opaque = modes.tracking && modes.raw_reads != raw_reads;
    check(gradients, inputs);

    pool::Vector<Input> sources(inputs.begin(), inputs.end());
    sources.emplace_back(step.upstream);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!sink.wants(i + 1) || !gradients[i].defined()) continue;
      // An alias, because the rule may have returned a variable, which can be written later.
      sink.add(i + 1, is_opaque ? stand_for(std::make_shared<OpaqueGradient>(rule.name),
                                            gradients[i], sources)
                                : alias(gradients[i]));
    }
  }

  [[nodiscard]] Tensor rerun(Inputs inputs, Attributes /*attributes*/) const override {
    std::vector<Tensor> operands;
    for (const Input input : inputs.subspan(1)) operands.push_back(handle_to(*input.node));
    return apply_custom_op(shared_from_this(), operands, call_site.where);
  }

  CustomRule rule;

 private:
  void check(const std::vector<Tensor>& gradients, const std::vector<Tensor>& inputs) const {
    if (gradients.size() != inputs.size()) {
      fail("the custom op \"{}\" has {} inputs, but its backward rule returned {} gradients", name,
           inputs.size(), gradients.size());
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!gradients[i].defined() || same_shape(view_of(gradients[i]), view_of(inputs[i])))
        continue;
      fail("input {} of the custom op \"{}\" has the shape {}, but its gradient has {}", i, name,
           inputs[i].shape(), gradients[i].shape());
    }
  }
};

}  // namespace

std::shared_ptr<const Op> make_custom_op(CustomRule rule) {
  return std::make_shared<Custom>(std::move(rule));
}

Tensor apply_custom_op(const std::shared_ptr<const Op>& op, Tensors inputs, Location where) {
  const Call call(op->name, where);
  const pool::Vector<Input> nodes(inputs.begin(), inputs.end());
  const Tensor value = [&] {
    const NoGrad untracked;
    const Callback callback;
    return static_cast<const Custom&>(*op).rule.forward(inputs);
  }();
  return stand_for(op, value, nodes);
}

}  // namespace gradus::detail
