// Finds where each token ends, and knows the signs that arrive by pasting from a book.
#include "tokens.hpp"

#include <fmt/format.h>

#include <charconv>
#include <utility>

namespace gradus::cli {
namespace {

constexpr std::string_view signs = "+-*/^@()[],;=";

// Each with what to type in its place.
constexpr std::pair<std::string_view, std::string_view> lookalikes[] = {
    {"−", "-"},  {"–", "-"},         {"—", "-"},        {"×", "*"},
    {"·", "*"},  {"⋅", "*"},         {"∗", "*"},        {"÷", "/"},
    {"²", "^2"}, {"³", "^3"},        {"{", "("},        {"}", ")"},
    {"π", "pi"}, {"√", "sqrt(...)"}, {"|", "abs(...)"}, {"\u00A0", "a plain space"}};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

// The Greek alphabet is U+0391 to U+03C9, whose UTF-8 begins with one of these two bytes.
bool starts_name(std::string_view text) {
  const bool is_greek = text[0] == '\xCE' || text[0] == '\xCF';
  return is_letter(text[0]) || (is_greek && !text.starts_with("π"));
}

std::size_t character_length(std::string_view text) {
  std::size_t length = 1;
  while (length < text.size() && continues_character(text[length])) ++length;
  return length;
}

[[noreturn]] void refuse_character(Place place) {
  for (const auto& [lookalike, plain] : lookalikes) {
    if (place.text() == lookalike) {
      throw Mistake(place, fmt::format("'{}' has no meaning here", lookalike),
                    fmt::format("Type {} in its place.", plain));
    }
  }
  throw Mistake(place, "this character has no meaning here", "The operators are + - * / ^ and @.");
}

Token token_from(std::string_view argument, std::size_t start) {
  const std::size_t first = argument.find_first_not_of(" \t\r\n", start);
  if (first == std::string_view::npos) return {Token::end, {argument, start, 0}};
  const std::string_view rest = argument.substr(first);
  Place place{argument, first, character_length(rest)};

  if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) {
    double value = 0;
    const auto [stop, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
    place.length = stop - rest.data();
    if (error != std::errc{}) {
      throw Mistake(place, "this number does not fit in f64", "Sizes run from 5e-324 to 1.7e308.");
    }
    return {Token::number, place, value};
  }
  if (starts_name(rest)) {
    while (place.length < rest.size()) {
      const std::string_view more = rest.substr(place.length);
      if (!starts_name(more) && !is_digit(more[0])) break;
      place.length += character_length(more);
    }
    return {Token::name, place};
  }
  if (signs.find(rest[0]) == std::string_view::npos) refuse_character(place);
  place.length = rest.starts_with("**") ? 2 : 1;
  return {Token::sign, place};
}

}  // namespace

Tokens::Tokens(std::string_view argument) : next_(token_from(argument, 0)) {}

Token Tokens::take() {
  const Place last = next_.place;
  return std::exchange(next_, token_from(last.argument, last.start + last.length));
}

bool Tokens::accept(std::string_view sign) {
  if (next_.text() != sign) return false;
  take();
  return true;
}

void Tokens::close(const Token& opening) {
  const std::string_view closing = opening.text() == "(" ? ")" : "]";
  if (accept(closing)) return;
  if (next_.kind == Token::end || next_.text() == ";") {
    throw Mistake(opening.place, fmt::format("this '{}' is never closed", opening.text()),
                  fmt::format("Add a '{}'.", closing));
  }
  refuse(fmt::format("'{}'", closing), closing == "]" ? "Commas separate the elements." : "");
}

void Tokens::refuse(std::string_view wanted, std::string_view suggestion) const {
  const std::string found =
      next_.kind == Token::end ? "the end" : fmt::format("'{}'", next_.text());
  throw Mistake(next_.place, fmt::format("expected {}, but found {}", wanted, found), suggestion);
}

}  // namespace gradus::cli
