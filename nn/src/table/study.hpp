// What to learn from a table: the task, the rows to hold out, and the columns to use.
#pragma once

#include <gradus/nn/table_training.hpp>

#include "table/schema.hpp"

namespace gradus::detail {

// One decision, for the user to read.
struct Finding {
  std::string topic, text;
};

struct Study {
  TableSchema schema;
  std::vector<std::int64_t> training, validation;  // rows
  std::vector<double> answers;                     // by row: a class's code, or the scaled target
  std::vector<Finding> findings;
};

// Fills in the target's part of the schema, the rows and the answers.
void study_target(const Table& table, const Column& target, const nn::TableOptions& options,
                  Study& study);

// Then fills in the inputs.
void study_inputs(const Table& table, const nn::TableOptions& options, Study& study);

// The mean and the standard deviation of the finite numbers in some rows. The spread is never 0.
Scaling fit_scaling(const Column& column, Rows rows);

// The different numbers or texts in a column.
std::int64_t count_distinct(const Column& column);

// Whether a column of text looks like numbers with a few slips among them.
bool is_mostly_numbers(const Column& column);

bool has_only_whole_numbers(const Column& column);

}  // namespace gradus::detail
