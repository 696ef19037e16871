// Reads an argument as numbers, names and signs, one at a time.
#pragma once

#include <cstdint>

#include "mistake.hpp"

namespace gradus::cli {

struct Token {
  enum Kind : std::uint8_t { number, name, sign, end };

  Kind kind = end;
  Place place;
  double value = 0;  // of a number

  [[nodiscard]] std::string_view text() const { return place.text(); }
};

class Tokens {
 public:
  explicit Tokens(std::string_view argument);

  [[nodiscard]] const Token& peek() const { return next_; }
  Token take();

  // Takes the next token if it is `sign`.
  bool accept(std::string_view sign);

  // Takes the partner of the bracket `opening`, which must come next.
  void close(const Token& opening);

  // Throws the Mistake of finding the next token where `wanted` should be.
  [[noreturn]] void refuse(std::string_view wanted, std::string_view suggestion = "") const;

 private:
  Token next_;
};

}  // namespace gradus::cli
