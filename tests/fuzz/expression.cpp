// Any lines as the command's expression and values: they give a gradient, or a marked mistake.
#include <gradus/autograd.hpp>
#include <sstream>

#include "formula.hpp"
#include "fuzz.hpp"

namespace gradus::test {

void fuzz(std::string_view input) {
  std::istringstream lines{std::string(input)};
  std::string expression;
  std::getline(lines, expression);
  std::vector<std::string> values;
  for (std::string value; std::getline(lines, value);) values.push_back(value);
  try {
    const cli::Formula formula(expression, values);
    sum(formula.evaluate()).backward();
    for (const Tensor& variable : formula.variables()) {
      insist(variable.grad().shape() == variable.shape(), "each variable has its gradient");
    }
  } catch (const cli::Mistake& mistake) {
    insist(*mistake.what() != '\0', "a mistake has a message");
  }
}

}  // namespace gradus::test
