// `gradus predict`: a model's answers for a table, as CSV.
#include <fmt/format.h>

#include "commands.hpp"
#include "functions.hpp"
#include "table_commands.hpp"

namespace gradus::cli {

int run_predict(const TableRequest& request) {
  const auto model = nn::TableModel::load(request.model, nowhere);
  const Table rows = read_csv(request.table, request.csv, nowhere);
  const Table answers = model.predict(rows, nowhere);
  for (const Table* table : {&rows, &answers}) {
    for (const std::string& note : table->source().notes)
      fmt::print(stderr, "gradus: note: {}\n", note);
  }
  fmt::print("{}", to_csv(answers));
  return status_ok;
}

}  // namespace gradus::cli
