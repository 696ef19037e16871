// The general family: ops whose forward and backward are functions of Tensors.
#include "ops/custom_op.hpp"

#include "base/scoped.hpp"
#include "graph/apply.hpp"
#include "ops/identity.hpp"

namespace gradus::detail {
namespace {

// Stands for a gradient that was computed from raw values, whose own derivative is unknown.
std::shared_ptr<const Op> opaque_gradient(const std::string& owner) {
  const auto refuse = [owner] {
    fail(
        "the backward rule of the custom op \"{}\" reads raw values, so it cannot be "
        "differentiated; write it in Tensor ops",
        owner);
    return Tensor();
  };
  return make_custom_op(
      {"opaque_gradient", [refuse](Tensors /*inputs*/) { return refuse(); },
       [refuse](const Tensor&, const Tensor&, Tensors) { return TensorList{refuse()}; }});
}

// Its node is a view of its input 0, the value. The inputs that the user sees follow.
class Custom final : public IdentityOp, public std::enable_shared_from_this<Custom> {
 public:
  explicit Custom(CustomRule definition)
      : IdentityOp("", {.reads = {reads_everything, reads_everything, reads_everything},
                        .wraps_value = true}),
        rule(std::move(definition)) {
    name = rule.name.c_str();
  }

  void backward(const Step& step, Sink& sink) const override {
    TensorList arguments{step.upstream, step.output()};
    for (std::size_t i = 1; i < step.node.input_count; ++i) arguments.push_back(step.input(i));
    const Tensors inputs = Tensors(arguments).subspan(2);
    const std::uint64_t raw_reads = modes.raw_reads;
    const TensorList gradients = call_user(
        [self = shared_from_this()](const TensorList& all) {
          return self->rule.backward(all[0], all[1], Tensors(all).subspan(2));
        },
        arguments);
    const bool is_opaque = modes.tracking && modes.raw_reads != raw_reads;
    check(gradients, inputs);

    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!sink.wants(i + 1) || !gradients[i].defined()) continue;
      // An alias, because the rule may have returned a variable, which can be written later.
      sink.add(i + 1, is_opaque ? stand_for(opaque_gradient(rule.name), gradients[i], arguments)
                                : alias(gradients[i]));
    }
  }

  [[nodiscard]] Tensor rerun(Inputs inputs, Attributes /*attributes*/) const override {
    TensorList operands;
    for (const Input input : inputs.subspan(1)) operands.push_back(handle_to(*input.node));
    return apply_custom_op(shared_from_this(), operands, call_site.where);
  }

  CustomRule rule;

 private:
  void check(Tensors gradients, Tensors inputs) const {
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

const CustomRule& rule_of(const Op& op) { return static_cast<const Custom&>(op).rule; }

Tensor stand_for(const std::shared_ptr<const Op>& op, const Tensor& value, Tensors inputs) {
  const Tensor untracked = detach(value);
  pool::Vector<Input> all{untracked};
  all.insert(all.end(), inputs.begin(), inputs.end());
  Tensor result = apply(*op, Inputs(all), {});
  node_of(result).make_annex().custom_op = op;
  return result;
}

Tensor apply_custom_op(const std::shared_ptr<const Op>& op, Tensors inputs, Location where) {
  const Call call(op->name, where);
  require_defined(inputs);
  const TensorList value = [&] {
    const NoGrad untracked;
    // What the forward reads is the op's own affair, and makes no rule that calls the op opaque.
    const Scoped reads(modes.raw_reads, modes.raw_reads);
    return call_user([op](const TensorList& all) { return TensorList{rule_of(*op).forward(all)}; },
                     {inputs.begin(), inputs.end()});
  }();
  return stand_for(op, value.front(), inputs);
}

}  // namespace gradus::detail
