// Words for each op's forward and backward rule. The numbers in them all come from the sweep.
#include <fmt/ranges.h>

#include "inspect/explain/story.hpp"
#include "inspect/explain/symbol.hpp"
#include "inspect/summary.hpp"
#include "ops/pointwise_family.hpp"

namespace gradus::detail {
namespace {

std::string axes_text(Axes axes) {
  std::vector<int> list;
  for (int axis = 0; axis < max_rank; ++axis) {
    if (has_axis(axes, axis)) list.push_back(axis);
  }
  return fmt::format("{} {}", list.size() == 1 ? "axis" : "axes", fmt::join(list, " and "));
}

Symbol turned(const Symbol& matrix, bool transposed) {
  return transposed ? Symbol(matrix.within(Symbol::atom) + "ᵀ") : matrix;
}

Symbol times(const Symbol& a, const Symbol& b) {
  return {a.text + " @ " + b.text, Symbol::product};
}

// A step's tensors under one spelling: by their names, by their numbers or by their shapes.
struct Spelling {
  Symbol upstream;
  std::vector<Symbol> operands;  // the inputs, and then the result
};

Symbol pointwise_rule(const Op& op, std::size_t operand, const Spelling& in) {
  const PointwiseRule& rule = static_cast<const PointwiseOp&>(op).rule;
  const Symbol partial = partial_symbol(rule.position, operand, in.operands);
  return {in.upstream.text + " · " + partial.within(Symbol::power), Symbol::product};
}

// As in Product::backward: g b' for a, and a' g for b.
Symbol product_rule(Sizes turns, std::size_t operand, const Spelling& in) {
  if (operand == 2) return in.upstream;
  const bool own = turns[operand] != 0;
  const Symbol other = turned(in.operands[1 - operand], (turns[1 - operand] != 0) == own);
  const Symbol upstream = turned(in.upstream, own);
  return (operand == 0) != own ? times(upstream, other) : times(other, upstream);
}

struct Wording {
  const char* symbols;  // {0} is the upstream gradient, {1} the input and {2} the result
  const char* note;     // {0} is the input's shape
};

Wording wording_of(const Op& op) {
  static const std::map<std::string_view, Wording> known{
      {"sum", {"{0}", "each element of {0} went into one sum, and gets that sum's gradient"}},
      {"expand", {"sum({0})", "each element of {0} was repeated, so its copies' gradients add up"}},
      {"max", {"{0} · [{1} = {2}] / ties", "only the largest elements of {0} count"}},
      {"min", {"{0} · [{1} = {2}] / ties", "only the smallest elements of {0} count"}},
      {"prod", {"{0} · product of the others", ""}},
      {"reshape", {"{0}", "the same numbers, back in the shape {0}"}},
      {"transpose", {"({0})ᵀ", "the same two axes swap back, to {0}"}},
      {"slice", {"{0}", "in its place within {0}, with zeros around it"}},
      {"select", {"{0}", "in its place within {0}, with zeros around it"}},
      {"index_select", {"{0}", "each entry is added where it was picked from, within {0}"}},
      {"gather", {"{0}", "each element is added where it was picked from, within {0}"}},
      {"scatter", {"{0}", "each element of {0} takes it from where it was added"}},
      {"cumsum", {"cumsum({0})", "summed from the back: an element is part of all later sums"}},
      {"cat", {"its part of {0}", ""}},
      {"stack", {"its part of {0}", ""}},
      {"copy", {"{0}", ""}},
      {"identity", {"{0}", ""}},
      {"grad", {"{0}", ""}},
      {"cross_entropy", {"{0} · (softmax({1}) - one_hot(labels))", "row by row, in {0}"}},
  };
  const auto found = known.find(op.name);
  if (found != known.end() && !op.wraps_value) return found->second;
  return {"{3}_backward({0})", op.wraps_value ? "by the custom op's own rule" : ""};
}

}  // namespace

std::string Story::definition(Id id) const {
  const Item& item = snapshot.items[id];
  if (item.inputs.empty()) return "";
  const Op& op = *item.node->op;
  const Sizes attributes = item.node->attributes();
  std::vector<Symbol> operands;
  for (const Id input : item.inputs) operands.emplace_back(names[input]);

  if (op.family == Family::bilinear) {
    const Symbol product =
        times(turned(operands[0], attributes[0] != 0), turned(operands[1], attributes[1] != 0));
    return operands.size() > 2 ? (product + operands[2]).text : product.text;
  }
  const std::string_view name = op.name;
  if (op.wraps_value) return fmt::format("{}{}", name, call_symbol("", operands).text);
  if (name == "select" && attributes[0] == 0)
    return fmt::format("{}[{}]", operands[0].text, attributes[1]);
  if ((name == "sum" || op.family == Family::reduction) && item.node->value.rank > 0) {
    operands.emplace_back(axes_text(attributes[0]));
  }
  return call_symbol(name, operands).text;
}

TermText Story::tell(Id step, const Term& term) const {
  const Item& item = snapshot.items[step];
  const Op& op = *item.node->op;
  const Id target = item.inputs[term.operand];
  const View& operand = snapshot.items[target].node->value;
  TermText text{derivative(target), "", "", term.term.words, "", ""};

  if (op.family == Family::pointwise || op.family == Family::bilinear) {
    // Small tensors are written out, and a product of larger ones shows how their shapes fit.
    const auto is_small = [](const View& view) { return view.count <= Summary::most_in_full; };
    const bool by_shape =
        !is_small(item.node->value) || !std::ranges::all_of(item.inputs, [&](Id id) {
          return is_small(snapshot.items[id].node->value);
        });
    const std::string upstream = derivative(step);
    Spelling named{
        op.family == Family::bilinear ? Symbol(upstream, Symbol::product) : Symbol(upstream), {}};
    Spelling filled{
        Symbol(by_shape ? to_string(item.node->value.shape()) : in_words(item.gradient)), {}};
    for (std::size_t i = 0; i <= item.inputs.size(); ++i) {
      const Id id = i < item.inputs.size() ? item.inputs[i] : step;
      if (const Item& each = snapshot.items[id]; each.kind == Kind::number) {
        named.operands.emplace_back(each.value.item());
        filled.operands.push_back(named.operands.back());
        continue;
      }
      named.operands.emplace_back(names[id]);
      filled.operands.emplace_back(by_shape ? to_string(snapshot.items[id].node->value.shape())
                                            : values[id]);
    }
    const auto rule = [&](const Spelling& in) {
      return op.family == Family::pointwise
                 ? pointwise_rule(op, term.operand, in).text
                 : product_rule(item.node->attributes(), term.operand, in).text;
    };
    text.symbols = rule(named);
    if (!by_shape) text.numbers = rule(filled);
    if (op.family == Family::bilinear && term.operand < 2) {
      if (by_shape)
        text.note = fmt::format("the shapes: {} gives {}", rule(filled), operand.shape());
    } else if (const Axes axes = broadcast_axes(item.node->value.dims(), operand.dims());
               axes != 0) {
      text.note =
          fmt::format("{} was broadcast from {} to {}, so its gradient is summed over {}",
                      names[target], operand.shape(), item.node->value.shape(), axes_text(axes));
      text.symbols = "sum(" + text.symbols + ')';
      if (!by_shape) text.numbers = "sum(" + text.numbers + ')';
    }
  } else {
    const Wording wording = wording_of(op);
    text.symbols = fmt::format(fmt::runtime(wording.symbols), derivative(step), names[target],
                               names[step], op.name);
    text.note = fmt::format(fmt::runtime(wording.note), operand.shape());
  }

  if (text.numbers == text.result) text.numbers.clear();
  if (!term.before.empty()) {
    text.meeting = operand.count <= Summary::most_in_full
                       ? (Symbol(term.before) + Symbol(text.result)).text + " = " + term.total.words
                       : "the earlier parts + this one = " + term.total.words;
  }
  return text;
}

}  // namespace gradus::detail
