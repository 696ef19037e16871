// One row for each op. A new row is all that a new op needs in order to be tested.
#include "op_table/table.hpp"

#include <algorithm>
#include <cmath>
#include <gradus/extend.hpp>

#include "op_table/rows.hpp"

namespace gradus::test {
namespace {

using Operands = std::vector<Operand>;
using enum Accuracy;

Rows pointwise_ops() {
  const auto negate = [](const Tensor& x, Location where) { return -Operand(x, where); };
  const auto zero_wins = [](Real a, Real b) { return a == 0 || b == 0 ? 0 : a * b; };
  return {
      binary("+", operator+, std::plus(), any_dtype, rounded),
      binary("-", operator-, std::minus(), numbers, rounded),
      binary("*", operator*, std::multiplies(), any_dtype, rounded),
      binary("/", operator/, std::divides(), to_float, rounded, ordinary, nonzero),
      binary("==", operator==, std::equal_to(), to_truth, rounded),
      binary("!=", operator!=, std::not_equal_to(), to_truth, rounded),
      binary("<", operator<, std::less(), to_truth, rounded),
      binary("<=", operator<=, std::less_equal(), to_truth, rounded),
      binary(">", operator>, std::greater(), to_truth, rounded),
      binary(">=", operator>=, std::greater_equal(), to_truth, rounded),
      binary("pow", pow, powl, to_float, four_ulp, positive, ordinary),
      binary("maximum", maximum, naive::maximum, any_dtype, either_zero),
      binary("minimum", minimum, naive::minimum, any_dtype, either_zero),
      binary("chain_product", extend::chain_product, zero_wins, floats, either_zero),
      unary(
          "-", negate, [](Real x) { return -x; }, numbers, rounded),
      unary("exp", exp, expl, to_float, four_ulp),
      unary("log", log, logl, to_float, four_ulp, positive),
      unary("log1p", log1p, log1pl, to_float, four_ulp, {-0.75, 2.9}),
      unary("sqrt", sqrt, sqrtl, to_float, rounded, positive),
      unary("sin", sin, sinl, to_float, four_ulp),
      unary("cos", cos, cosl, to_float, four_ulp),
      unary("tanh", tanh, tanhl, to_float, four_ulp),
      unary(
          "square", square, [](Real x) { return x * x; }, numbers, rounded),
      unary("abs", abs, fabsl, numbers, rounded),
      unary("sigmoid", sigmoid, naive::sigmoid, to_float, four_ulp),
      unary("softplus", softplus, naive::softplus, to_float, four_ulp),
      unary(
          "relu", relu, [](Real x) { return naive::maximum(x, 0); }, numbers, either_zero),
      pointwise("clamp", numbers,
                {[](const Operands& x) { return clamp(x[0], x[1], x[2]); },
                 [](Reals x) { return naive::minimum(naive::maximum(x[0], x[1]), x[2]); },
                 {ordinary, {-1, 0.5}, {0.75, 2.5}},
                 either_zero}),
      pointwise("where", any_dtype,
                {[](const Operands& x) { return where(*x[0].tensor, x[1], x[2]); },
                 [](Reals x) { return x[0] != 0 ? x[1] : x[2]; },
                 {conditions, ordinary, ordinary}}),
  };
}

Rows rarer_pointwise_ops() {
  const Domain unit{-0.9, 0.9};
  const auto truth = [](bool holds) -> Real { return holds ? 1 : 0; };
  const auto both = [=](Real a, Real b) { return truth(a != 0 && b != 0); };
  const auto either = [=](Real a, Real b) { return truth(a != 0 || b != 0); };
  const auto just_one = [=](Real a, Real b) { return truth((a != 0) != (b != 0)); };
  const auto is_zero = [](Real x) -> Real { return x == 0; };
  Rows rows{
      unary("expm1", expm1, expm1l, to_float, four_ulp),
      unary("log2", log2, log2l, to_float, four_ulp, positive),
      unary("log10", log10, log10l, to_float, four_ulp, positive),
      unary(
          "reciprocal", reciprocal, [](Real x) { return 1 / x; }, to_float, rounded, nonzero),
      unary(
          "rsqrt", rsqrt, [](Real x) { return 1 / sqrtl(x); }, to_float, four_ulp, positive),
      unary("tan", tan, tanl, to_float, four_ulp, {-1.25, 1.25}),
      unary("asin", asin, asinl, to_float, four_ulp, unit),
      unary("acos", acos, acosl, to_float, four_ulp, unit),
      unary("atan", atan, atanl, to_float, four_ulp),
      unary("sinh", sinh, sinhl, to_float, four_ulp),
      unary("cosh", cosh, coshl, to_float, four_ulp),
      unary("erf", erf, erfl, to_float, four_ulp),
      unary("erfc", erfc, erfcl, to_float, four_ulp),
      unary("lgamma", lgamma, lgammal, to_float, absolute, positive),
      binary("atan2", atan2, atan2l, to_float, four_ulp, nonzero, ordinary),
      binary("hypot", hypot, hypotl, to_float, four_ulp, nonzero, ordinary),
      binary("logaddexp", logaddexp, naive::logaddexp, to_float, absolute),
      unary(
          "sign", sign, [](Real x) -> Real { return int{x > 0} - int{x < 0}; }, numbers,
          either_zero),
      unary("floor", floor, floorl, numbers, rounded),
      unary("ceil", ceil, ceill, numbers, rounded),
      unary("round", round, nearbyintl, numbers, rounded),
      unary(
          "isnan", isnan, [](Real x) -> Real { return std::isnan(x); }, to_truth, rounded),
      unary(
          "isinf", isinf, [](Real x) -> Real { return std::isinf(x); }, to_truth, rounded),
      unary(
          "isfinite", isfinite, [](Real x) -> Real { return std::isfinite(x); }, to_truth, rounded),
      unary("logical_not", logical_not, is_zero, to_truth, rounded),
      binary("logical_and", logical_and, both, to_truth, rounded),
      binary("logical_or", logical_or, either, to_truth, rounded),
      binary("logical_xor", logical_xor, just_one, to_truth, rounded),
  };
  std::ranges::transform(rows, rows.begin(), briefly);
  return rows;
}

// Pointwise ops that take too few values to be tried on every float.
Rows restricted_pointwise_ops() {
  const auto on_booleans = [](const char* name, Tensor (*call)(const Operand&, const Operand&),
                              Real (*value)(Reals)) {
    return listed(
        name, [=](auto& x, auto&) { return call(x[0], x[1]); },
        [=](auto& x, auto&) { return naive::pointwise(value, x); }, to_truth,
        {{{{{5, 1}, conditions}, {{19}, conditions}}}});
  };
  const Input right{{9}, {0.5, 2.9}};
  const Input left{{3}, {-1.75, -1.25}};  // between two poles
  return {
      on_booleans("&", operator&, naive::all),
      on_booleans("|", operator|, naive::any),
      on_booleans("^", operator^, [](Reals x) -> Real { return x[0] != x[1]; }),
      listed(
          "~", [](auto& x, auto&) { return ~x[0]; },
          [](auto& x, auto&) {
            return naive::pointwise([](Reals each) { return 1 - each[0]; }, x);
          },
          to_truth, {{{{{19}, conditions}}}}),
      listed("digamma", [](auto& x, auto&) { return digamma(x[0]); }, naive::polygamma, floats,
             {{{right}, {0}}, {{left}, {0}}, {{{{}, positive}}, {0}}}),
      listed("polygamma", [](auto& x, auto& n) { return polygamma(static_cast<int>(n[0]), x[0]); },
             naive::polygamma, floats, {{{right}, {1}}, {{left}, {2}}, {{right}, {5}}}),
  };
}

Rows reductions() {
  return {
      reduction("sum", sum, {sum}, naive::sum, to_total, 0),
      reduction("mean", mean, {mean}, naive::mean, to_float, 1),
      reduction("prod", prod, {prod}, naive::prod, to_total, 0, factors),
      reduction("max", max, {max}, naive::max, any_dtype, 1, distinct),
      reduction("min", min, {min}, naive::min, any_dtype, 1, distinct),
      reduction("argmax", argmax, {argmax}, naive::argmax, to_position, 1),
      briefly(reduction("argmin", argmin, {argmin}, naive::argmin, to_position, 1)),
      briefly(reduction("any", any, {any}, naive::any, to_truth, 0)),
      briefly(reduction("all", all, {all}, naive::all, to_truth, 0)),
      reduction("logsumexp", logsumexp, {logsumexp}, naive::logsumexp, to_float, 1),
      reduction("var", var, {var}, naive::var, to_float, 2),
      // Of two elements it is |a - b| / √2, and random pairs come too close to that kink for f32.
      reduction("stddev", stddev, {stddev}, naive::stddev, to_float, 3),
      reduction("norm", norm, {norm}, naive::norm, to_float, 0),
      listed(
          "softmax", [](auto& x, auto& n) { return softmax(x[0], n[0]); }, naive::softmax, to_float,
          every_axis(1)),
      listed(
          "log_softmax", [](auto& x, auto& n) { return log_softmax(x[0], n[0]); },
          naive::log_softmax, to_float, every_axis(1)),
  };
}

Rows rearrangements() {
  const Input rank_eight{2, 1, 3, 1, 2, 2, 1, 3};
  const Input large{401, 523};
  const std::vector<Arguments> copies{{{scalar}}, {{{0}}}, {{{5, 17}}}, {{rank_eight}}, {{large}}};
  const auto swap_axes = [](auto& x, auto& n) {
    return n.empty() ? transpose(x[0]) : transpose(x[0], n[0], n[1]);
  };
  return {
      listed(
          "to", [](auto& x, auto&) { return x[0].to(f64); }, naive::identity,
          {boolean, Yields::widest}, copies),
      listed(
          "detach", [](auto& x, auto&) { return detach(x[0]); }, naive::identity,
          {.is_differentiable = false}, copies),
      listed(
          "flush_subnormals", [](auto& x, auto&) { return extend::flush_subnormals(x[0]); },
          naive::identity, floats, copies),
      listed("reshape", [](auto& x, auto& n) { return reshape(x[0], n); }, naive::reshape,
             any_dtype,
             {{{scalar}, {1, 1}},
              {{{1, 1}}, {}},
              {{{4, 6}}, {3, -1}},
              {{{4, 6}}, {2, 2, 1, 3, 2}},
              {{{3, 4, 5}}, {12, 5}},
              {{{0, 3}}, {3, 0, 2}},
              {{rank_eight}, {-1}},
              {{large}, {523, 401}}}),
      listed("transpose", swap_axes, naive::transpose, any_dtype,
             {{{{5, 17}}},
              {{{2, 3, 4}}},
              {{{2, 3, 4}}, {0, -1}},
              {{{7}}, {0, 0}},
              {{{0, 3}}},
              {{rank_eight}, {7, 2}},
              {{large}}}),
      listed("slice", [](auto& x, auto& n) { return slice(x[0], n[0], n[1], n[2], n[3]); },
             naive::slice, any_dtype,
             {{{{19}}, {0, 1, 18, 1}},
              {{{5, 7}}, {0, -2, 99, 1}},
              {{{5, 7}}, {-1, -99, -3, 1}},
              {{{5, 7}}, {1, 4, 2, 1}},
              {{{19}}, {0, 1, 18, 4}},
              {{{5, 7}}, {1, -99, 99, 3}},
              {{{0, 3}}, {1, 1, 2, 1}},
              {{rank_eight}, {2, 1, 3, 1}},
              {{large}, {1, 3, 520, 1}}}),
      listed("t[i]", [](auto& x, auto& n) { return x[0][n[0]]; }, naive::subscript, any_dtype,
             {{{{7}}, {3}}, {{{5, 17}}, {-1}}, {{{2, 0}}, {1}}, {{rank_eight}, {0}}}),
      listed("index_select", [](auto& x, auto& n) { return index_select(x[0], n[0], x[1]); },
             naive::index_select, any_dtype,
             {{{{7}, positions(19, 7)}, {0}},
              {{{5, 17}, positions(9, 5)}, {0}},
              {{{3, 4, 5}, positions(3, 4)}, {-2}},
              {{{3, 4}, positions(0, 4)}, {1}},
              {{{0, 4}, positions(2, 4)}, {1}},
              {{rank_eight, positions(5, 3)}, {7}},
              {{large, positions(450, 401)}, {0}},
              {{large, positions(600, 523)}, {1}}}),
      listed("cat", [](auto& x, auto& n) { return cat(x, n[0]); }, naive::cat, any_dtype,
             {{{{7}}, {0}},
              {{{2, 17}, {3, 17}}, {0}},
              {{{3, 2, 5}, {3, 0, 5}, {3, 4, 5}}, {-2}},
              {{{0, 2}, {0, 1}}, {1}},
              {{rank_eight, rank_eight}, {7}},
              {{large, {401, 9}}, {1}}}),
      listed("stack", [](auto& x, auto& n) { return stack(x, n[0]); }, naive::stack, any_dtype,
             {{{scalar, scalar, scalar}, {0}},
              {{{3, 17}, {3, 17}}, {1}},
              {{{9}, {9}}, {-1}},
              {{{0}, {0}}, {0}},
              {{{2, 1, 2, 1, 2, 1, 2}}, {4}},
              {{large, large}, {0}}}),
  };
}

std::vector<Arguments> matmul_calls() {
  std::vector<Arguments> calls{{{{17}, {17}}},
                               {{{17}, {17, 5}}},
                               {{{5, 17}, {17}}},
                               {{{9}, {2, 9, 5}}},
                               {{{2, 5, 9}, {9}}},
                               {{{3, 5, 7}, {3, 7, 9}}},
                               {{{3, 5, 7}, {7, 9}}},
                               {{{5, 7}, {3, 7, 9}}},
                               {{{2, 1, 5, 7}, {3, 7, 9}}},
                               {{{0, 5, 7}, {7, 9}}},
                               {{{2, 1, 2, 1, 1, 2, 3, 4}, {3, 1, 2, 1, 1, 4, 2}}},
                               {{{37, 41, 43}, {37, 43, 47}}}};
  // Empty; around a register tile; then tall, wide, deep, and past one cache block each way.
  const std::vector<Integers> m_k_n{
      {0, 3, 4},     {3, 0, 4},     {3, 4, 0},     {1, 1, 1},     {7, 1, 19},    {1, 19, 35},
      {35, 19, 1},   {2, 3, 2},     {5, 8, 15},    {6, 9, 16},    {13, 7, 33},   {29, 31, 67},
      {20011, 5, 3}, {3, 5, 20011}, {3, 20011, 5}, {1, 523, 401}, {401, 523, 1}, {261, 259, 263}};
  for (const Integers& size : m_k_n) calls.push_back({{{size[0], size[1]}, {size[1], size[2]}}});
  return calls;
}

Rows products() {
  const auto linear = [](auto& x, auto&) {
    return extend::linear(x[0], x[1], x.size() > 2 ? x[2] : Tensor());
  };
  const auto cross_entropy = [](auto& x, auto& n) {
    return extend::softmax_cross_entropy(x[0], x[1], n[0]);
  };
  return {
      listed(
          "matmul", [](auto& x, auto&) { return matmul(x[0], x[1]); }, naive::matmul, numbers,
          matmul_calls()),
      listed("linear", linear, naive::linear, floats,
             {{{{7}, {5, 7}, {5}}},
              {{{13, 9}, {19, 9}}},
              {{{13, 9}, {19, 9}, {19}}},
              {{{2, 3, 8}, {1, 8}, {1}}},
              {{{0, 3}, {4, 3}, {4}}},
              {{{3, 0}, {4, 0}, {4}}},
              {{{1, 523}, {401, 523}, {401}}},
              {{{131, 259}, {263, 259}, {263}}}}),
      listed("softmax_cross_entropy", cross_entropy, naive::softmax_cross_entropy, floats,
             {{{{1, 1}, positions(1, 1)}, {-100}},
              {{{7, 3}, positions(7, 3)}, {-100}},
              {{{9, 19}, positions(9, 19)}, {-100}},
              {{{19, 4}, positions(19, 4)}, {2}},
              {{{0, 3}, positions(0, 3)}, {-100}},
              {{{20011, 10}, positions(20011, 10)}, {7}},
              {{{401, 523}, positions(401, 523)}, {-100}}}),
  };
}

}  // namespace

const Rows& op_table() {
  static const Rows table =
      joined({pointwise_ops(), rarer_pointwise_ops(), restricted_pointwise_ops(), reductions(),
              rearrangements(), products(), shape_rows(), indexing_rows(), algebra_rows(),
              window_rows(), fused_rows()});
  return table;
}

}  // namespace gradus::test
