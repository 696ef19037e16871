// Any lines of key=value as the metadata of a table model: one that loads predicts numbers.
#include <gradus/io.hpp>
#include <gradus/nn.hpp>
#include <sstream>

#include "fuzz.hpp"

namespace gradus::test {
namespace {

// A safetensors file of a network with four inputs and one or two outputs, whose weights are 0.75.
std::string model_file(std::string_view lines) {
  std::string entries;
  std::istringstream stream{std::string(lines)};
  for (std::string key, value; std::getline(stream, key, '=') && std::getline(stream, value);) {
    entries += fmt::format(R"({}"gradus.table.{}":"{}")", entries.empty() ? "" : ",", key, value);
  }
  const int outputs = lines.find("regression") == std::string_view::npos ? 2 : 1;
  const std::string header = fmt::format(
      R"({{"__metadata__":{{{0}}},"0.weight":{{"dtype":"F32","shape":[{1},4],"data_offsets":[0,{2}]}},)"
      R"("0.bias":{{"dtype":"F32","shape":[{1}],"data_offsets":[{2},{3}]}}}})",
      entries, outputs, 16 * outputs, 20 * outputs);
  std::string file;
  for (unsigned shift = 0; shift < 64; shift += 8)
    file += static_cast<char>(header.size() >> shift);
  return file + header + std::string(20UL * outputs, '\x3F');
}

}  // namespace

void fuzz(std::string_view input) {
  const auto model = nn::TableModel::load(as_file(model_file(input)));
  insist(!to_string(model).empty(), "it has a summary");
  const Table answers = model.predict(Table({Column::of_numbers("x", {0, -1e308, std::nan("")}),
                                             Column::of_text("coat", {"red", "green", ""})}));
  insist(answers.rows() == 3, "each row gets an answer");
  for (const Column& column : answers.columns()) {
    for (std::int64_t row = 0; row < 3; ++row) insist(!column.is_missing(row), "no answer is NaN");
  }
  insist(!to_csv(answers).empty(), "the answers can be written");
}

}  // namespace gradus::test
