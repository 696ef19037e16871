// Cutting a data set into minibatches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <gradus/nn/resumable.hpp>
#include <gradus/tensor.hpp>
#include <iterator>
#include <memory>

namespace gradus::nn {

class Ranks;

/// Options of `DataLoader`.
struct DataLoaderOptions {
  std::int64_t batch_size = 1;
  bool shuffle = false;    ///< Draw a new order of the rows for each pass.
  bool drop_last = false;  ///< Leave out a last batch that is smaller than the others.

  /// Gives each rank its share of every batch, which may be no rows. All hold the same data.
  const Ranks* world = nullptr;
};

/// The same rows of the inputs and of the targets.
struct Batch {
  Tensor input, target;
};

/// The minibatches of two tensors with equally many rows. Each loop over it is one epoch:
///
///     nn::DataLoader batches(images, labels, {.batch_size = 64, .shuffle = true});
///     for (const auto& [x, y] : batches) ...
class DataLoader {
 public:
  /// A place in one pass over the rows.
  struct Iterator {
    using value_type = Batch;
    using difference_type = std::ptrdiff_t;

    Batch operator*() const { return loader->batch(*this); }
    Iterator& operator++() {
      row += rows();
      ++index;
      loader->end_pass_at(*this);
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return index == loader->size(); }

    /// The number of rows in this batch, on all ranks together.
    [[nodiscard]] std::int64_t rows() const { return loader->rows_of(*this); }

    const DataLoader* loader;
    Tensor order;  ///< A permutation of the rows, or undefined for their own order.
    std::int64_t index = 0, row = 0;  ///< How many batches and rows came before.
  };

  DataLoader(const Tensor& inputs, const Tensor& targets, DataLoaderOptions options = {},
             Location where = Location::current());

  /// The number of batches in one pass.
  [[nodiscard]] std::int64_t size() const { return batches_in(rows_); }

  /// The number of passes that have reached their end. Copies of a loader share it.
  [[nodiscard]] std::int64_t epoch() const;

  /// For a checkpoint: `epoch()`, and the rows that the latest pass has yet to hand out.
  [[nodiscard]] Resumable place() const;

  /// Starts a pass or, after `load_checkpoint`, goes on with the one that was under way.
  [[nodiscard]] Iterator begin() const;
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

 private:
  struct Place;
  struct Progress;

  [[nodiscard]] std::int64_t batches_in(std::int64_t rows) const;
  [[nodiscard]] std::int64_t rows_of(const Iterator& at) const;
  [[nodiscard]] Batch batch(const Iterator& at) const;
  void end_pass_at(const Iterator& at) const;

  Batch all_;
  std::int64_t rows_ = 0;
  DataLoaderOptions options_;
  Location where_;
  std::shared_ptr<Progress> progress_;
};

}  // namespace gradus::nn
