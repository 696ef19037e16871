// Writes out expressions, and through them the formulas' own derivatives.
#include "inspect/explain/symbol.hpp"

#include <fmt/format.h>

#include <array>
#include <map>

#include "formulas/formulas.hpp"
#include "inspect/summary.hpp"

namespace gradus::detail {
namespace {

// A sign that follows an operator gets brackets, as in a - (-2).
std::string right_operand(const Symbol& symbol, Symbol::Level least) {
  return symbol.within(symbol.text.starts_with('-') ? Symbol::power : least);
}

Symbol spelled_product(const Symbol& a, const Symbol& b) {
  return {a.within(Symbol::product) + " · " + right_operand(b, Symbol::product), Symbol::product};
}

struct SymbolMath {
  template <class F>
  Symbol operator()(F /*formula*/, const auto&... x) const {
    return call_symbol(F::name, std::array{Symbol(x)...});
  }
};

template <class F, std::size_t i = 0>
Symbol partial_of(std::size_t input, std::span<const Symbol> operands) {
  if constexpr (partial_traits<F, i>.exists) {
    if (input == i) {
      return [&]<std::size_t... j>(std::index_sequence<j...>) {
        return Symbol(F::partial(By<i>{}, SymbolMath{}, operands[j]...));
      }(std::make_index_sequence<F::arity + 1>());
    }
  }
  if constexpr (i + 1 < F::arity) return partial_of<F, i + 1>(input, operands);
  return 0;
}

template <class... F>
constexpr auto partial_table(FormulaList<F...> /*all*/) {
  return std::array{partial_of<F>...};
}

}  // namespace

Symbol::Symbol(std::string name)
    : text(std::move(name)), level(text.starts_with('-') ? sign : atom) {}
Symbol::Symbol(double number) : Symbol(short_number(number)) { constant = number; }

std::string Symbol::within(Level least) const { return level < least ? '(' + text + ')' : text; }

Symbol operator+(const Symbol& a, const Symbol& b) {
  return {a.text + " + " + right_operand(b, Symbol::sum), Symbol::sum};
}
Symbol operator-(const Symbol& a, const Symbol& b) {
  if (a.constant && b.constant) return *a.constant - *b.constant;
  return {a.text + " - " + right_operand(b, Symbol::product), Symbol::sum};
}
Symbol operator*(const Symbol& a, const Symbol& b) {
  if (a.text == b.text) return {a.within(Symbol::atom) + "²", Symbol::power};
  return spelled_product(a, b);
}
Symbol operator/(const Symbol& a, const Symbol& b) {
  return {a.within(Symbol::product) + " / " + right_operand(b, Symbol::power), Symbol::product};
}
Symbol Symbol::operator-() const { return {'-' + within(power), sign}; }

Symbol call_symbol(std::string_view name, std::span<const Symbol> operands) {
  if (name == "neg") return -operands[0];
  if (name == "square") return operands[0] * operands[0];
  if (operands.size() == 2) {
    const Symbol& a = operands[0];
    const Symbol& b = operands[1];
    if (name == "add") return a + b;
    if (name == "sub") return a - b;
    if (name == "mul" || name == "chain_product") return spelled_product(a, b);
    if (name == "pow" && b.constant == 1.0) return a;
    if (name == "div") return a / b;
    if (name == "pow")
      return {a.within(Symbol::atom) + '^' + b.within(Symbol::atom), Symbol::power};
    // Iverson's bracket: 1 where the comparison holds, and 0 elsewhere.
    static const std::map<std::string_view, const char*> comparisons{
        {"eq", "="}, {"ne", "≠"}, {"lt", "<"}, {"le", "≤"}, {"gt", ">"}, {"ge", "≥"}};
    if (const auto sign = comparisons.find(name); sign != comparisons.end()) {
      return {fmt::format("[{} {} {}]", a.text, sign->second, b.text), Symbol::atom};
    }
  }
  constexpr std::size_t most_listed = 6;
  std::string list;
  for (std::size_t i = 0; i < std::min(operands.size(), most_listed); ++i) {
    list += (i > 0 ? ", " : "") + operands[i].text;
  }
  if (operands.size() > most_listed)
    list += fmt::format(", and {} more", operands.size() - most_listed);
  return {fmt::format("{}({})", name, list), Symbol::atom};
}

Symbol partial_symbol(std::size_t position, std::size_t input, std::span<const Symbol> operands) {
  static constexpr auto table = partial_table(formulas::AllFormulas{});
  return table.at(position)(input, operands);
}

}  // namespace gradus::detail
