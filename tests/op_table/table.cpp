// One row for each op. A new row is all that a new op needs in order to be tested.
#include "op_table/table.hpp"

#include <cmath>
#include <gradus/extend.hpp>

#include "op_table/families.hpp"

namespace gradus::test {
namespace {

using Rows = std::vector<OpRow>;
using Operands = std::vector<Operand>;
using enum Accuracy;

constexpr Typing any_dtype;
constexpr Typing numbers{u8};
constexpr Typing floats{f32};
constexpr Typing to_float{boolean, Yields::floating};
constexpr Typing to_total{boolean, Yields::total};
constexpr Typing to_truth{boolean, Yields::truth, false};
constexpr Typing to_position{boolean, Yields::position, false};

constexpr Domain any;
constexpr Domain positive{0.25, 2.9};
constexpr Domain nonzero{0.5, 2.9, Spread::either_sign};
constexpr Domain distinct{.spread = Spread::distinct};
constexpr Domain factors{0.5, 2, Spread::factors};
constexpr Domain conditions{.spread = Spread::conditions};

const Input scalar(Integers(), any);

Input positions(std::int64_t count, double limit) {
  return {Integers{count}, {0, limit, Spread::positions}};
}

Rows pointwise_ops() {
  const auto negate = [](const Tensor& x, Location where) { return -Operand(x, where); };
  const auto zero_wins = [](Real a, Real b) { return a == 0 || b == 0 ? 0 : a * b; };
  return {
      binary("+", operator+, std::plus(), any_dtype, rounded),
      binary("-", operator-, std::minus(), numbers, rounded),
      binary("*", operator*, std::multiplies(), any_dtype, rounded),
      binary("/", operator/, std::divides(), to_float, rounded, any, nonzero),
      binary("==", operator==, std::equal_to(), to_truth, rounded),
      binary("!=", operator!=, std::not_equal_to(), to_truth, rounded),
      binary("<", operator<, std::less(), to_truth, rounded),
      binary("<=", operator<=, std::less_equal(), to_truth, rounded),
      binary(">", operator>, std::greater(), to_truth, rounded),
      binary(">=", operator>=, std::greater_equal(), to_truth, rounded),
      binary("pow", pow, powl, to_float, four_ulp, positive, any),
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
                 {any, {-1, 0.5}, {0.75, 2.5}},
                 either_zero}),
      pointwise("where", any_dtype,
                {[](const Operands& x) { return where(*x[0].tensor, x[1], x[2]); },
                 [](Reals x) { return x[0] != 0 ? x[1] : x[2]; },
                 {conditions, any, any}}),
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
      listed("slice", [](auto& x, auto& n) { return slice(x[0], n[0], n[1], n[2]); }, naive::slice,
             any_dtype,
             {{{{19}}, {0, 1, 18}},
              {{{5, 7}}, {0, -2, 99}},
              {{{5, 7}}, {-1, -99, -3}},
              {{{5, 7}}, {1, 4, 2}},
              {{{0, 3}}, {1, 1, 2}},
              {{rank_eight}, {2, 1, 3}},
              {{large}, {1, 3, 520}}}),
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
  static const Rows table = [] {
    Rows rows;
    for (const Rows& family : {pointwise_ops(), reductions(), rearrangements(), products()}) {
      rows.insert(rows.end(), family.begin(), family.end());
    }
    return rows;
  }();
  return table;
}

}  // namespace gradus::test
