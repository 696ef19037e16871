// Cutting a data set into minibatches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <gradus/tensor.hpp>
#include <iterator>

namespace gradus::nn {

/// Options of `DataLoader`.
struct DataLoaderOptions {
  std::int64_t batch_size = 1;
  bool shuffle = false;    ///< Draw a new order of the rows for each pass.
  bool drop_last = false;  ///< Leave out a last batch that is smaller than the others.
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

    Batch operator*() const { return loader->batch(index, order); }
    Iterator& operator++() {
      ++index;
      return *this;
    }
    void operator++(int) { ++index; }
    bool operator==(std::default_sentinel_t /*end*/) const { return index == loader->size(); }

    const DataLoader* loader;
    Tensor order;  ///< A permutation of the rows, or undefined for their own order.
    std::int64_t index = 0;
  };

  DataLoader(const Tensor& inputs, const Tensor& targets, DataLoaderOptions options = {},
             Location where = Location::current());

  /// The number of batches in one pass.
  [[nodiscard]] std::int64_t size() const;

  /// Starts a pass.
  [[nodiscard]] Iterator begin() const;
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

 private:
  [[nodiscard]] Batch batch(std::int64_t index, const Tensor& order) const;

  Batch all_;
  std::int64_t rows_ = 0;
  DataLoaderOptions options_;
  Location where_;
};

}  // namespace gradus::nn
