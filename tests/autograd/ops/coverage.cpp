// Keeps three lists of ops in step: the public headers, the op table and the reference manual.
#include <algorithm>
#include <cctype>
#include <fstream>

#include "op_table/table.hpp"
#include "support/check.hpp"

namespace gradus::test {
namespace {

std::vector<std::string> split_file(const std::string& path, char separator) {
  std::ifstream file(std::string(GRADUS_SOURCE_DIR) + "/" + path);
  INFO(path);
  REQUIRE(file.is_open());
  std::vector<std::string> parts;
  for (std::string part; std::getline(file, part, separator);) parts.push_back(part);
  return parts;
}

// Whether `code` has `name` whole: "log" is not in "log1p", nor "<" in "<=".
bool mentions(const std::string& code, const std::string& name) {
  const auto continues = [](char edge, char neighbour) {
    const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    const auto is_operator = [](char c) {
      return std::string_view("+-*/<=>!").find(c) != std::string_view::npos;
    };
    return (is_letter(edge) && is_letter(neighbour)) ||
           (is_operator(edge) && is_operator(neighbour));
  };
  const std::string padded = " " + code + " ";
  for (auto at = padded.find(name); at != std::string::npos; at = padded.find(name, at + 1)) {
    if (!continues(name.front(), padded[at - 1]) &&
        !continues(name.back(), padded[at + name.size()])) {
      return true;
    }
  }
  return false;
}

TEST_CASE("the reference manual names every op of the table") {
  // Every second piece between backticks is code.
  const std::vector<std::string> pieces = split_file("docs/reference.md", '`');
  std::string code;
  for (std::size_t i = 1; i < pieces.size(); i += 2) code += pieces[i] + " ";
  for (const OpRow& row : op_table()) {
    CAPTURE(row.name);
    const bool is_documented = mentions(code, row.name);
    CHECK(is_documented);
  }
}

TEST_CASE("the table has a row for every op of the public headers") {
  const std::string header = GENERATE("pointwise", "reduce", "rearrange", "indexing", "matmul",
                                      "linalg", "convolution", "segments", "extend", "fused");
  if (header == "linalg" && !has_linalg()) return;
  const std::vector<std::string> op_results{"Tensor ",    "std::vector<Tensor> ", "Sorted ",
                                            "SignedLog ", "Eigensystem ",         "Recurred "};
  int declarations = 0;
  for (std::string line : split_file("autograd/include/gradus/" + header + ".hpp", '\n')) {
    const std::string result = line.substr(0, line.find(' ') + 1);
    if (std::ranges::count(op_results, result) == 0) continue;
    line.erase(line.find('('));
    const std::string name = line.substr(line.starts_with("Tensor operator") ? 15 : result.size());
    if (name == "buffer") continue;  // it makes a leaf
    CAPTURE(name);
    CHECK(std::ranges::count(op_table(), name, &OpRow::name) > 0);
    ++declarations;
  }
  CHECK(declarations > 0);
}

}  // namespace
}  // namespace gradus::test
