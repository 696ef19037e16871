// All of a table model but its weights: how cells become the network's inputs, and what comes out.
// Saved models depend on these rules, so a change to one needs a new format version.
#pragma once

#include <gradus/io/safetensors.hpp>
#include <gradus/nn/mlp.hpp>

#include "table/vocabulary.hpp"

namespace gradus::detail {

struct Scaling {
  double center = 0, spread = 1;

  [[nodiscard]] double apply(double x) const { return x / spread - center / spread; }
  [[nodiscard]] double undo(double z) const { return center + z * spread; }
};

// One column of the table, which becomes `width()` inputs of the network.
struct TableInput {
  [[nodiscard]] bool is_category() const { return values.size() > 0; }
  [[nodiscard]] std::int64_t width() const {
    return is_category() ? values.size() : (flags_missing ? 2 : 1) + 2 * std::ssize(periods);
  }

  std::string name;

  // A number is scaled, and a missing one is the center. A second input may say that it is missing.
  Scaling scaling{};
  bool flags_missing = false;
  std::string unit{};

  // A date is such a number of days, and then the sine and the cosine of its phase in each period.
  bool is_date = false;
  std::vector<double> periods{};

  // A category is 1 at its value and 0 at the others. An unknown one is each value's share.
  Vocabulary values{};
  std::vector<double> shares{};
};

struct TableSchema {
  [[nodiscard]] bool is_regression() const { return classes.size() == 0; }
  [[nodiscard]] std::int64_t input_width() const;
  [[nodiscard]] std::int64_t output_width() const { return is_regression() ? 1 : classes.size(); }

  std::vector<TableInput> inputs;
  std::string target;
  Vocabulary classes;
  Scaling scaling;  // of the target of a regression
  std::string activation;
};

// A table whose columns have been matched with a schema's inputs. Both must outlive it.
class Encoder {
 public:
  Encoder(const TableSchema& schema, const Table& table);

  // f32 [rows, input_width]
  [[nodiscard]] Tensor encode(Rows rows) const;

  // A line for each column that has values which the schema lacks.
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  const TableSchema& schema_;
  std::vector<const Column*> columns_;
  std::vector<std::vector<std::int32_t>> codes_;  // by input, for the categories
  std::vector<std::vector<double>> days_;         // and for the dates
};

std::vector<std::int64_t> row_range(std::int64_t start, std::int64_t stop);

// An untrained network in f32, with the hidden `layers`.
nn::MLP make_network(const TableSchema& schema, const std::vector<std::int64_t>& layers);

// Such as "12-64-64-3".
std::string widths_of(const nn::MLP& network);

// The schema as a file's metadata, and back. `file` is for messages.
Metadata to_metadata(const TableSchema& schema);
TableSchema from_metadata(const Metadata& metadata, const std::string& file);

}  // namespace gradus::detail
