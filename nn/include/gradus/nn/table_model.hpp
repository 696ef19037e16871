// A network for the rows of a table, together with the way that it reads them.
#pragma once

#include <filesystem>
#include <gradus/io/safetensors.hpp>
#include <gradus/io/table.hpp>
#include <gradus/nn/mlp.hpp>
#include <memory>
#include <string>
#include <vector>

namespace gradus::detail {
struct TableSchema;
}  // namespace gradus::detail

namespace gradus::nn {

/// What `TableTraining` and `gradus train` make. Threads may share one.
///
///     auto model = nn::TableModel::load("penguins.safetensors");
///     Table answers = model.predict(read_csv("new.csv"));
class TableModel {
 public:
  /// The model in a file from `save`, or the best one so far in a checkpoint of its training.
  static TableModel load(const std::filesystem::path& path, Location where = Location::current());

  /// Writes one safetensors file: the weights under the names that a PyTorch `Sequential` has, and
  /// the rest as metadata. A failure leaves an earlier file whole.
  void save(const std::filesystem::path& path, Location where = Location::current()) const;

  /// A row for each of `rows`: the column "prediction", and for each class a column "P(class)". The
  /// inputs are found by name, and other columns do no harm. The result's notes tell of categories
  /// that the model does not know.
  [[nodiscard]] Table predict(const Table& rows, Location where = Location::current()) const;

  /// `rows` as `network()` takes them: f32 [rows, width].
  [[nodiscard]] Tensor encode(const Table& rows, Location where = Location::current()) const;

  /// Gives a logit for each class, or the target in standard deviations from its mean.
  [[nodiscard]] const MLP& network() const { return network_; }

  /// The columns that it reads, in the network's order, and the one that it predicts.
  [[nodiscard]] std::vector<std::string> inputs() const;
  [[nodiscard]] const std::string& target() const;

  /// The labels, as they were typed. A regression has none.
  [[nodiscard]] const std::vector<std::string>& classes() const;

 private:
  friend class TableTraining;

  TableModel(std::shared_ptr<const detail::TableSchema> schema, const MLP& network);

  std::shared_ptr<const detail::TableSchema> schema_;
  MLP network_;
};

/// Whether a file with this metadata holds a `TableModel`.
bool is_table_model(const Metadata& metadata);

/// What the model predicts, from what, and with which network.
std::string to_string(const TableModel& model);

}  // namespace gradus::nn

template <>
inline constexpr bool gradus::detail::prints_as_text<gradus::nn::TableModel> = true;
