// An expression together with the values of its variables.
#pragma once

#include <string>

#include "given.hpp"
#include "parser.hpp"

namespace gradus::cli {

class Formula {
 public:
  // The texts must outlive the formula. Throws a Mistake.
  Formula(std::string_view expression, const std::vector<std::string>& values);

  // Runs the expression on the engine, which records its graph. Throws a Mistake.
  [[nodiscard]] Tensor evaluate() const;

  [[nodiscard]] std::vector<Tensor> variables() const;

  // The names that have a value, but that the expression never reads.
  [[nodiscard]] std::vector<std::string_view> unused_names() const;

  // The operator or the name that gives the result.
  [[nodiscard]] Place result_place() const { return program_.back().place; }

 private:
  std::vector<Instruction> program_;
  std::vector<Given> givens_;
};

}  // namespace gradus::cli
