// The pointwise family: from one formula, the op with its kernels, its scalar path and a backward
// rule that can be differentiated again.
#pragma once

#include <bit>
#include <gradus/pointwise.hpp>
#include <utility>

#include "formulas/formulas.hpp"
#include "formulas/scalar_math.hpp"
#include "graph/apply.hpp"
#include "kernels/pointwise.hpp"
#include "ops/broadcast.hpp"

namespace gradus::detail {

// An op whose kernel is one function of single elements.
class ElementwiseOp : public Op {
 public:
  constexpr ElementwiseOp(const char* op_name, OpTraits traits, kernels::Function which,
                          Domain formula_domain, Index element_cost)
      : Op(op_name, traits), function(which), domain(formula_domain), cost(element_cost) {
    family = Family::pointwise;
    has_device_kernel = keeps_order = true;
  }

  [[nodiscard]] Layout infer(const Arguments& arguments) const final;
  void compute(const Arguments& arguments, const View& out) const final;
  [[nodiscard]] bool accumulate(const Arguments& arguments, const View& out) const final;
  [[nodiscard]] Tensor batch(const Batch& batch) const final;

  kernels::Function function;
  Domain domain;
  Index cost;  // as parallel_for counts it
};

// The operands of a partial derivative: the inputs, and then the result.
using PartialOperands = std::array<Tensor, max_arity + 1>;

// A formula, with its type erased.
struct PointwiseRule {
  const char* name;
  std::size_t position;  // in AllFormulas
  std::size_t arity;
  Domain domain;
  std::array<PartialTraits, max_arity> partials;
  std::array<Tensor (*)(const Tensor& upstream, const PartialOperands&), max_arity> chain_rules;
  std::array<ScalarRule, 2> scalar;
};

class PointwiseOp final : public ElementwiseOp {
 public:
  constexpr explicit PointwiseOp(const PointwiseRule& formula)
      // The functions of one real number are the transcendental ones, and cost several times more.
      : ElementwiseOp(formula.name, {.scalar = formula.scalar}, {formula.position}, formula.domain,
                      formula.arity == 1 && formula.domain == Domain::reals ? 4 : 1),
        rule(formula),
        gradients_{gradient_op(0), gradient_op(1), gradient_op(2)} {
    for (std::size_t i = 0; i < rule.arity; ++i) {
      const unsigned result_bit = 1U << rule.arity;
      const unsigned bits = rule.partials[i].reads;
      reads[i] = (bits & ~result_bit) | ((bits & result_bit) != 0 ? reads_output : 0);
    }
  }

  void backward(const Step& step, Sink& sink) const override;
  [[nodiscard]] Tensor tangent(const Applied& applied, Tangents tangents) const override;

  PointwiseRule rule;

 private:
  // Hands `factor` times the partial derivative by input i to `take`: as a Tensor, or as an op and
  // its inputs. The chain rule is this same product in both directions.
  template <class Take>
  void times_partial(const Applied& applied, std::size_t i, const Tensor& factor, Take take) const;

  // That product as one pass over the factor and the values that the partial reads. It runs only
  // where its result is not differentiated.
  [[nodiscard]] constexpr ElementwiseOp gradient_op(std::size_t input) const {
    using formulas::ChainProduct;
    if (!rule.partials[input].is_operand) {
      return {name, {.differentiable = false}, {rule.position, input}, Domain::reals, 1};
    }
    return {ChainProduct::name,
            {.differentiable = false},
            {formulas::AllFormulas::position<ChainProduct>},
            Domain::reals,
            1};
  }

  std::array<ElementwiseOp, max_arity> gradients_;
};

inline bool is_number(const Operand& operand) {
  return operand.tensor == nullptr || node_of(*operand.tensor).is_number;
}

// Applies `op`, first turning each C++ number into a scalar of the tensors' type.
Tensor apply_to_numbers(const PointwiseOp& op, std::span<const Operand* const> operands);

template <class F>
Tensor pointwise(const std::same_as<Operand> auto&... operands);

// The `m` with which a partial derivative runs on Tensors, so that it joins the graph.
struct TensorMath {
  template <class F>
  Tensor operator()(F /*formula*/, const auto&... x) const {
    return cast(pointwise<F>(Operand(x)...), dtype);
  }

  DType dtype;
};

template <class F, class = std::make_index_sequence<F::arity>>
struct RuleOf;

template <class F, std::size_t... j>
struct RuleOf<F, std::index_sequence<j...>> {
  template <class T>
  static double value(const double* x) {
    return ScalarMath<T>{}(F{}, x[j]...);
  }

  template <class T, std::size_t i>
  static double gradient(const double* x, double y, double upstream) {
    const ScalarMath<T> m;
    if constexpr (!partial_traits<F, i>.exists) {
      return 0;
    } else if constexpr (partial_traits<F, i>.is_one) {
      return upstream;
    } else {
      return m(formulas::ChainProduct{}, upstream,
               F::partial(By<i>{}, m, static_cast<T>(x[j])..., static_cast<T>(y)));
    }
  }

  template <class T>
  static void gradients(const Node& node, double upstream, double* out) {
    const std::array x{node.inputs()[j].node->scalar()...};
    const double y = *node.value.as<T>();
    ((out[j] = gradient<T, j>(x.data(), y, upstream)), ...);
  }

  template <std::size_t i>
  static Tensor chain_rule(const Tensor& upstream, const PartialOperands& operands) {
    if constexpr (partial_traits<F, i>.exists) {
      const TensorMath m{view_of(upstream).dtype};
      return extend::chain_product(upstream,
                                   F::partial(By<i>{}, m, operands[j]..., operands[F::arity]));
    } else {
      return {};
    }
  }

  static constexpr PointwiseRule make() {
    PointwiseRule rule{F::name,   formulas::AllFormulas::position<F>, F::arity,
                       F::domain, {partial_traits<F, j>...},          {chain_rule<j>...},
                       {}};
    if constexpr (F::domain != Domain::comparison) {
      rule.scalar = {{{value<float>, gradients<float>}, {value<double>, gradients<double>}}};
    }
    return rule;
  }
};

template <class F>
inline constexpr PointwiseOp pointwise_op{RuleOf<F>::make()};

template <class F>
[[gnu::noinline]] Tensor pointwise_on_arrays(const std::same_as<Operand> auto&... operands) {
  const std::array all{&operands...};
  const Call call(F::name, all[0]->where);
  if ((is_number(operands) || ...)) return apply_to_numbers(pointwise_op<F>, all);
  const std::array inputs{Input(*operands.tensor)...};
  return apply_inline(pointwise_op<F>, inputs, {});
}

inline bool is_plain_scalar(const Operand& operand) {
  const Node* node = operand.tensor != nullptr ? Access::node(*operand.tensor) : nullptr;
  return node != nullptr && node->is_scalar() && !node->is_number;
}

// The public function of the formula F. On scalars it cannot go wrong, and so needs no Call.
template <class F>
[[gnu::flatten]] Tensor pointwise(const std::same_as<Operand> auto&... operands) {
  if (F::domain == Domain::comparison || modes.interceptor != nullptr ||
      !(is_plain_scalar(operands) && ...)) {
    return pointwise_on_arrays<F>(operands...);
  }
  const Location where =
      call_site.name != nullptr ? call_site.where : std::array{operands.where...}[0];
  const std::array inputs{Input(*Access::node(*operands.tensor))...};
  Tensor result = apply_inline(pointwise_op<F>, inputs, {});
  Access::node(result)->where = where;
  return result;
}

}  // namespace gradus::detail
