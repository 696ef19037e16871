// The subcommands that work on tables and files. Each returns the exit status.
#pragma once

#include <cstdint>
#include <gradus/io/csv.hpp>
#include <gradus/nn/table_training.hpp>
#include <string>

namespace gradus::cli {

inline constexpr int status_interrupted = 130;

struct TableRequest {
  std::string table, model;  // files
  CsvOptions csv;

  // For `train` alone.
  std::string target, report;
  nn::TableOptions options;
  std::uint64_t seed = 0;
  bool resumes = false;
};

int run_train(TableRequest request);
int run_predict(const TableRequest& request);

// `request.table` may be a file of any kind.
int run_inspect(const TableRequest& request);

}  // namespace gradus::cli
