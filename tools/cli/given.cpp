// Reads name=value, and works out the shape from the brackets.
#include "given.hpp"

#include <fmt/format.h>

#include <gradus/autograd.hpp>

#include "functions.hpp"
#include "tokens.hpp"

namespace gradus::cli {
namespace {

constexpr std::string_view value_forms = "Values are written as w=0.5, v=[1,2] or m=[[1,2],[3,4]].";

Tensor read_number(Tokens& tokens) {
  const bool is_negative = tokens.accept("-");
  if (!is_negative) tokens.accept("+");
  if (tokens.peek().kind != Token::number) tokens.refuse("a number", value_forms);
  const double size = tokens.take().value;
  return Tensor(is_negative ? -size : size, nowhere);
}

Tensor read_array(Tokens& tokens, int axes_outside) {
  const Token opening = tokens.peek();
  if (!tokens.accept("[")) return read_number(tokens);
  if (axes_outside == max_rank) {
    throw Mistake(opening.place, fmt::format("a value has at most {} axes", max_rank));
  }
  std::vector<Tensor> entries;
  do {
    const Place place = tokens.peek().place;
    entries.push_back(read_array(tokens, axes_outside + 1));
    if (entries.back().shape() != entries.front().shape()) {
      throw Mistake(place,
                    fmt::format("this entry has shape {}, but the first has {}",
                                entries.back().shape(), entries.front().shape()),
                    "Make all the rows equally long.");
    }
  } while (tokens.accept(","));
  if (tokens.peek().kind == Token::end) {
    throw Mistake(opening.place, "this '[' is never closed",
                  "Add a ']'. A value with spaces in it needs quotes: 'v=[1, 2]'.");
  }
  tokens.close(opening);
  return stack(entries, 0, nowhere);
}

}  // namespace

Given read_given(std::string_view argument) {
  Tokens tokens(argument);
  const Token name = tokens.take();
  if (name.kind != Token::name || !tokens.accept("=")) {
    throw Mistake({argument, 0, argument.size()}, "expected name=value",
                  "Put the expression in quotes, and no spaces around the = of a value.");
  }
  const Tensor value = read_array(tokens, 0);
  if (tokens.peek().kind != Token::end) tokens.refuse("the end of the value", value_forms);
  return {name.place, variable(value, name.text(), nowhere)};
}

}  // namespace gradus::cli
