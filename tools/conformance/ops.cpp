// The tables that turn an op's name into a call.
#include "ops.hpp"

#include <map>

namespace conformance {
namespace {

using namespace gradus;

template <class Op>
using Table = std::map<std::string, Op>;

const Table<Tensor (*)(const Tensor&, Location)> unary{{"exp", exp},
                                                       {"expm1", expm1},
                                                       {"log", log},
                                                       {"log1p", log1p},
                                                       {"log2", log2},
                                                       {"log10", log10},
                                                       {"sqrt", sqrt},
                                                       {"rsqrt", rsqrt},
                                                       {"reciprocal", reciprocal},
                                                       {"square", square},
                                                       {"abs", abs},
                                                       {"sin", sin},
                                                       {"cos", cos},
                                                       {"tan", tan},
                                                       {"asin", asin},
                                                       {"acos", acos},
                                                       {"atan", atan},
                                                       {"sinh", sinh},
                                                       {"cosh", cosh},
                                                       {"tanh", tanh},
                                                       {"erf", erf},
                                                       {"erfc", erfc},
                                                       {"lgamma", lgamma},
                                                       {"digamma", digamma},
                                                       {"sigmoid", sigmoid},
                                                       {"relu", relu},
                                                       {"softplus", softplus},
                                                       {"sign", sign},
                                                       {"floor", floor},
                                                       {"ceil", ceil},
                                                       {"round", round},
                                                       {"isnan", isnan},
                                                       {"isinf", isinf},
                                                       {"isfinite", isfinite},
                                                       {"logical_not", logical_not},
                                                       {"trace", trace},
                                                       {"inv", linalg::inv},
                                                       {"det", linalg::det},
                                                       {"logdet", linalg::logdet},
                                                       {"cholesky", linalg::cholesky}};

const Table<Tensor (*)(const Operand&, const Operand&)> binary{
    {"add", operator+ },
     {"sub", operator- },
      {"mul", operator* },
       {"div", operator/ },
        {"eq", operator== },
         {"ne", operator!= },
          {"lt", operator<},
           {"le", operator<= },
            {"gt", operator> },
             {"ge", operator>= },
              {"pow", pow},
              {"atan2", atan2},
              {"hypot", hypot},
              {"logaddexp", logaddexp},
              {"maximum", maximum},
              {"minimum", minimum},
              {"logical_and", logical_and},
              {"logical_or", logical_or},
              {"logical_xor", logical_xor}};

const Table<Tensor (*)(const Tensor&, const Tensor&, Location)> products{{"matmul", matmul},
                                                                         {"dot", dot},
                                                                         {"outer", outer},
                                                                         {"solve", linalg::solve},
                                                                         {"lstsq", linalg::lstsq}};

const Table<Tensor (*)(const Tensor&, const gradus::Integers&, bool, Location)> reductions{
    {"sum", sum}, {"mean", mean},     {"prod", prod}, {"max", max},
    {"min", min}, {"any", any},       {"all", all},   {"logsumexp", logsumexp},
    {"var", var}, {"stddev", stddev}, {"norm", norm}};

const Table<Tensor (*)(const Tensors&, const Integers&)> others{
    {"neg", [](auto& x, auto&) { return -x[0]; }},
    {"polygamma", [](auto& x, auto& n) { return polygamma(static_cast<int>(n[0]), x[0]); }},
    {"clamp", [](auto& x, auto&) { return clamp(x[0], x[1], x[2]); }},
    {"where", [](auto& x, auto&) { return where(x[0], x[1], x[2]); }},
    {"argmax", [](auto& x, auto& n) { return argmax(x[0], n[0]); }},
    {"argmin", [](auto& x, auto& n) { return argmin(x[0], n[0]); }},
    {"softmax", [](auto& x, auto& n) { return softmax(x[0], n[0]); }},
    {"log_softmax", [](auto& x, auto& n) { return log_softmax(x[0], n[0]); }},
    {"cumsum", [](auto& x, auto& n) { return cumsum(x[0], n[0]); }},
    {"argsort", [](auto& x, auto& n) { return argsort(x[0], n[0], n[1] != 0); }},
    {"reshape", [](auto& x, auto& n) { return reshape(x[0], n); }},
    {"transpose", [](auto& x, auto& n) { return transpose(x[0], n[0], n[1]); }},
    {"permute", [](auto& x, auto& n) { return permute(x[0], n); }},
    {"movedim", [](auto& x, auto& n) { return movedim(x[0], n[0], n[1]); }},
    {"squeeze", [](auto& x, auto& n) { return squeeze(x[0], n[0]); }},
    {"unsqueeze", [](auto& x, auto& n) { return unsqueeze(x[0], n[0]); }},
    {"flatten", [](auto& x, auto& n) { return flatten(x[0], n[0], n[1]); }},
    {"expand", [](auto& x, auto& n) { return expand(x[0], n); }},
    {"repeat", [](auto& x, auto& n) { return repeat(x[0], n); }},
    {"slice", [](auto& x, auto& n) { return slice(x[0], n[0], n[1], n[2], n[3]); }},
    {"select", [](auto& x, auto& n) { return select(x[0], n[0], n[1]); }},
    {"flip", [](auto& x, auto& n) { return flip(x[0], n); }},
    {"roll", [](auto& x, auto& n) { return roll(x[0], n[0], Integers(n.begin() + 1, n.end())); }},
    {"pad",
     [](auto& x, auto& n) {
       return pad(x[0], Integers(n.begin() + 1, n.end()), {static_cast<PadMode>(n[0])});
     }},
    {"cat", [](auto& x, auto& n) { return cat(x, n[0]); }},
    {"stack", [](auto& x, auto& n) { return stack(x, n[0]); }},
    {"index_select", [](auto& x, auto& n) { return index_select(x[0], n[0], x[1]); }},
    {"index_add", [](auto& x, auto& n) { return index_add(x[0], n[0], x[1], x[2]); }},
    {"gather", [](auto& x, auto& n) { return gather(x[0], n[0], x[1]); }},
    {"scatter_add", [](auto& x, auto& n) { return scatter_add(x[0], n[0], x[1], x[2]); }},
    {"slice_scatter",
     [](auto& x, auto& n) { return slice_scatter(x[0], x[1], n[0], n[1], n[2], n[3]); }},
    {"select_scatter", [](auto& x, auto& n) { return select_scatter(x[0], x[1], n[0], n[1]); }},
    {"masked_fill", [](auto& x, auto&) { return masked_fill(x[0], x[1], x[2]); }},
    {"one_hot", [](auto& x, auto& n) { return one_hot(x[0], n[0]); }},
    {"tril", [](auto& x, auto& n) { return tril(x[0], n[0]); }},
    {"triu", [](auto& x, auto& n) { return triu(x[0], n[0]); }},
    {"diag", [](auto& x, auto& n) { return diag(x[0], n[0]); }},
    {"diagonal", [](auto& x, auto& n) { return diagonal(x[0], n[0], n[1], n[2]); }},
    {"solve_triangular", [](auto& x, auto& n) {
       return linalg::solve_triangular(x[0], x[1], {n[0] != 0, n[1] != 0, n[2] != 0});
     }}};

Tensors both(const auto& pair) {
  const auto& [first, second] = pair;
  return {first, second};
}

const Table<Tensors (*)(const Tensors&, const Integers&)> several_results{
    {"split", [](auto& x, auto& n) { return split(x[0], n[0], n[1]); }},
    {"sort", [](auto& x, auto& n) { return both(sort(x[0], n[0], n[1] != 0)); }},
    {"topk", [](auto& x, auto& n) { return both(topk(x[0], n[0], n[1], n[2] != 0)); }},
    {"slogdet", [](auto& x, auto&) { return both(linalg::slogdet(x[0])); }},
    {"eigh", [](auto& x, auto&) { return both(linalg::eigh(x[0])); }}};

}  // namespace

Op op_named(const std::string& name) {
  const Location here = Location::current();
  const auto one = [](auto f) -> Op { return [f](auto& x, auto& n) { return Tensors{f(x, n)}; }; };
  if (name.find_first_of(",>") != std::string::npos)
    return one([=](auto& x, auto&) { return einsum(name, x); });
  if (unary.contains(name))
    return one([=, f = unary.at(name)](auto& x, auto&) { return f(x[0], here); });
  if (binary.contains(name))
    return one([f = binary.at(name)](auto& x, auto&) { return f(x[0], x[1]); });
  if (products.contains(name))
    return one([=, f = products.at(name)](auto& x, auto&) { return f(x[0], x[1], here); });
  if (reductions.contains(name))
    return one([=, f = reductions.at(name)](auto& x, auto& n) { return f(x[0], n, false, here); });
  return others.contains(name) ? one(others.at(name)) : several_results.at(name);
}

}  // namespace conformance
