// Recursive descent, with one function for each line of the grammar:
//   steps   = step {";" step} [";"]
//   step    = [name "="] sum
//   sum     = product {("+" | "-") product}
//   product = factor {("*" | "/" | "@") factor}
//   factor  = ("+" | "-") factor | atom [("^" | "**") factor]
//   atom    = number | name | name "(" sum {"," sum} ")" | "(" sum ")"
#include "parser.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tokens.hpp"

namespace gradus::cli {
namespace {

class Parser {
 public:
  explicit Parser(std::string_view expression) : tokens_(expression) {}

  std::vector<Instruction> steps() && {
    do {
      step();
    } while (tokens_.accept(";") && tokens_.peek().kind != Token::end);
    if (tokens_.peek().kind == Token::end) return std::move(program_);
    if (next_is({")"})) {
      throw Mistake(tokens_.peek().place, "this ')' closes nothing", "Remove it, or add a '('.");
    }
    tokens_.refuse("an operator", "Steps are written as in 'z = w*x + b; y = tanh(z)'.");
  }

 private:
  void step() {
    Tokens ahead = tokens_;
    const Token name = ahead.take();
    const bool is_named = name.kind == Token::name && ahead.accept("=");
    if (is_named) tokens_ = ahead;
    sum();
    if (is_named) program_.push_back({Instruction::name_step, name.place});
  }

  void sum() {
    product();
    while (next_is({"+", "-"})) right_side(&Parser::product);
  }

  void product() {
    factor();
    while (next_is({"*", "/", "@"})) right_side(&Parser::factor);
  }

  void factor() {
    if (depth_++ > nesting_limit) {
      throw Mistake(tokens_.peek().place,
                    fmt::format("this is nested more than {} deep", nesting_limit),
                    "Name the inner parts, as in 'z = w*x + b; tanh(z)'.");
    }
    if (next_is({"+", "-"})) {
      const Token sign = tokens_.take();
      factor();
      if (sign.text() == "-") emit_call(sign, find_function("neg"), 1);
    } else {
      atom();
      refuse_juxtaposition();
      if (next_is({"^", "**"})) right_side(&Parser::factor);
    }
    --depth_;
  }

  void atom() {
    if (next_is({"["})) {
      throw Mistake(tokens_.peek().place, "square brackets belong in a value",
                    "Group with ( ), or give a vector a name, as in 'sum(v)' v=[1,2].");
    }
    if (!starts_atom()) tokens_.refuse("a number, a name or '('");
    const Token token = tokens_.take();
    if (token.kind == Token::number) {
      program_.push_back({Instruction::push_number, token.place, token.value});
    } else if (token.kind == Token::sign) {
      sum();
      tokens_.close(token);
    } else if (next_is({"("})) {
      call(token);
    } else {
      program_.push_back({Instruction::push_name, token.place});
    }
  }

  void call(const Token& name) {
    const Function* function = find_function(name.text());
    if (function == nullptr) refuse_function(name);
    const Token opening = tokens_.take();
    std::size_t count = 0;
    do {
      sum();
      ++count;
    } while (tokens_.accept(","));
    tokens_.close(opening);
    if (count < function->fewest || count > function->most) {
      throw Mistake(
          name.place,
          fmt::format("{} cannot take {} argument{}", name.text(), count, count == 1 ? "" : "s"),
          fmt::format("Write {}({}).", name.text(), function->parameters));
    }
    emit_call(name, function, count);
  }

  // A binary operator, and what follows it.
  void right_side(void (Parser::*operand)()) {
    const Token sign = tokens_.take();
    (this->*operand)();
    emit_call(sign, find_function(sign.text()), 2);
  }

  void emit_call(const Token& token, const Function* function, std::size_t arguments) {
    program_.push_back({Instruction::call, token.place, 0, function, arguments});
  }

  [[nodiscard]] bool next_is(std::initializer_list<std::string_view> signs) const {
    return std::ranges::find(signs, tokens_.peek().text()) != signs.end();
  }

  [[nodiscard]] bool starts_atom() const {
    const Token::Kind kind = tokens_.peek().kind;
    return kind == Token::number || kind == Token::name || next_is({"("});
  }

  // 2x, (a)(b) and sin x.
  void refuse_juxtaposition() const {
    if (!starts_atom()) return;
    const Instruction& last = program_.back();
    const std::string_view before = last.place.text();
    const std::string_view after = next_is({"("}) ? "(...)" : tokens_.peek().text();
    if (last.kind == Instruction::push_name && find_function(before) != nullptr) {
      tokens_.refuse("'('", fmt::format("Write {}({}).", before, after));
    }
    tokens_.refuse("an operator", fmt::format("To multiply, write {}*{}.",
                                              last.kind == Instruction::call ? "" : before, after));
  }

  [[noreturn]] static void refuse_function(const Token& name) {
    const std::string_view meant = nearest_word(name.text(), function_names());
    throw Mistake(name.place, fmt::format("there is no function '{}'", name.text()),
                  meant.empty() ? fmt::format("To multiply, write {}*(...). 'gradus --help' lists "
                                              "the functions.",
                                              name.text())
                                : fmt::format("Did you mean {}?", meant));
  }

  Tokens tokens_;
  std::vector<Instruction> program_;
  int depth_ = 0;
};

}  // namespace

std::vector<Instruction> parse(std::string_view expression) { return Parser(expression).steps(); }

}  // namespace gradus::cli
