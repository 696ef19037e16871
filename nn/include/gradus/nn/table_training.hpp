// From a table to a model, with every choice made by default.
#pragma once

#include <cstdint>
#include <filesystem>
#include <gradus/nn/fit.hpp>
#include <gradus/nn/table_model.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace gradus::detail {
struct TableRun;
}  // namespace gradus::detail

namespace gradus::nn {

/// Whether the target's values are names or amounts.
enum class Task : std::uint8_t { classification, regression };

/// Options of `TableTraining`. What is left out is chosen to suit the table.
struct TableOptions {
  std::optional<Task> task{};
  std::vector<std::string> ignore{};       ///< Columns to leave out.
  std::vector<std::string> keep{};         ///< Columns to use although they would be left out.
  std::vector<std::string> categorical{};  ///< Columns whose numbers are names, such as postcodes.
  std::optional<std::vector<std::int64_t>> layers{};  ///< The widths of the hidden layers.
  std::string activation = "relu";  ///< Or silu, gelu, elu, selu, mish, tanh or sigmoid.
  std::string optimizer = "adamw";  ///< Or adam, sgd, rmsprop or adagrad.
  std::optional<double> lr{};
  std::optional<std::int64_t> batch_size{};
  std::int64_t epochs = 1000;  ///< At most: it stops when the validation rows show no more gain.
};

/// How well a model does on the rows that were held out.
struct TableScore {
  double value = 0;     ///< The accuracy, or for a regression R².
  double baseline = 0;  ///< The same for always answering the commonest class, or the mean.
  std::string text;     ///< Both in a sentence.
};

/// One run of training, which copies share. It draws from the stream that `manual_seed` fixes.
///
///     nn::TableTraining training(read_csv("penguins.csv"), "species");
///     training.finish().save("penguins.safetensors");
class TableTraining {
 public:
  /// Chooses the task and the inputs, holds out rows, and fits the scaling to the others.
  TableTraining(const Table& table, std::string_view target, const TableOptions& options = {},
                Location where = Location::current());

  /// What it chose and why, a line for each matter.
  [[nodiscard]] std::string plan() const;

  /// Trains to the end of the epoch, or for a thousand steps if that is sooner.
  void advance(Location where = Location::current());
  [[nodiscard]] bool is_finished() const;

  /// Advances until it is finished, and returns `model()`.
  TableModel finish(Location where = Location::current());

  /// The losses of each whole epoch, and its score as the metric.
  [[nodiscard]] const History& history() const;

  /// The model of the best epoch so far. With fewer than 2,000 training rows, a finished run has
  /// gone on from there for a few epochs on all the rows. `origin` says which epochs made it.
  [[nodiscard]] TableModel model() const;
  [[nodiscard]] std::string origin() const;

  /// The score of the best epoch, before it saw any held-out row.
  [[nodiscard]] TableScore score() const;

  /// All that is needed to go on with the same bits. Only a run on the same rows, with the same
  /// seed and options, can load it, though `epochs` may differ. A load that fails changes nothing.
  void save_checkpoint(const std::filesystem::path& path,
                       Location where = Location::current()) const;
  void load_checkpoint(const std::filesystem::path& path, Location where = Location::current());

  /// Writes a page that works offline: the learning curves, the mistakes on the held-out rows,
  /// which inputs matter, and the network.
  void write_report(const std::filesystem::path& path, Location where = Location::current()) const;

 private:
  std::shared_ptr<detail::TableRun> run_;
};

}  // namespace gradus::nn
