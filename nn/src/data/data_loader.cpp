// Cutting a data set into minibatches, and remembering how far they have been handed out.
#include <gradus/create.hpp>
#include <gradus/extend.hpp>
#include <gradus/indexing.hpp>
#include <gradus/nn/data.hpp>
#include <gradus/nn/ranks.hpp>
#include <gradus/random.hpp>
#include <gradus/rearrange.hpp>
#include <mutex>

#include "saved_values.hpp"

namespace gradus::nn {
namespace {

void require_permutation(const Tensor& order, std::int64_t rows) {
  std::vector<bool> seen(rows);
  bool is_one = order.numel() == rows;
  for (const std::int64_t row : order.to_vector<std::int64_t>()) {
    is_one = is_one && row >= 0 && row < rows && !seen[row];
    if (is_one) seen[row] = true;
  }
  if (!is_one) extend::fail("\"order\" is not an order of {} rows", rows);
}

}  // namespace

// How far the latest pass has come.
struct DataLoader::Place {
  std::int64_t epoch = 0;
  std::int64_t row = 0;  // in rows and not batches, so that it holds for another batch size
  Tensor order{};
  bool was_loaded = false;
};

// Threads may each loop over one loader.
struct DataLoader::Progress {
  Place get() {
    const std::scoped_lock lock(mutex);
    return place;
  }

  template <class Change>
  void update(const Change& change) {
    const std::scoped_lock lock(mutex);
    change(place);
  }

  std::mutex mutex;
  Place place;
};

DataLoader::DataLoader(const Tensor& inputs, const Tensor& targets, DataLoaderOptions options,
                       Location where)
    : all_{inputs, targets},
      options_(options),
      where_(where),
      progress_(std::make_shared<Progress>()) {
  const extend::Call call("DataLoader", where);
  if (inputs.rank() == 0 || targets.rank() == 0 || inputs.shape()[0] != targets.shape()[0]) {
    extend::fail("the inputs {} and the targets {} must have equally many rows", inputs.shape(),
                 targets.shape());
  }
  if (options.batch_size < 1) {
    extend::fail("batch_size must be at least 1, but is {}", options.batch_size);
  }
  rows_ = inputs.shape()[0];
}

std::int64_t DataLoader::batches_in(std::int64_t rows) const {
  const bool short_batch = !options_.drop_last && rows % options_.batch_size != 0;
  return rows / options_.batch_size + (short_batch ? 1 : 0);
}

std::int64_t DataLoader::epoch() const { return progress_->get().epoch; }

DataLoader::Iterator DataLoader::begin() const {
  const extend::Call call("DataLoader", where_);
  Place start = progress_->get();
  if (!start.was_loaded || start.row == 0) {
    start = {.epoch = start.epoch, .order = options_.shuffle ? randperm(rows_) : Tensor()};
  }
  if (const Ranks* world = options_.world) {
    world->require_same(fmt::format("starts epoch {} at row {} of {}, in batches of {}",
                                    start.epoch + 1, start.row, rows_, options_.batch_size));
    if (start.order.defined()) start.order = world->broadcast(start.order);
  }
  progress_->update([&](Place& place) { place = {place.epoch, start.row, start.order}; });
  const Iterator first{this, start.order, size() - batches_in(rows_ - start.row), start.row};
  end_pass_at(first);
  return first;
}

void DataLoader::end_pass_at(const Iterator& at) const {
  if (at.index != size()) return;
  progress_->update([](Place& place) { place = {.epoch = place.epoch + 1}; });
}

std::int64_t DataLoader::rows_of(const Iterator& at) const {
  return std::min(options_.batch_size, rows_ - at.row);
}

Batch DataLoader::batch(const Iterator& at) const {
  const extend::Call call("DataLoader", where_);
  const std::int64_t rows = rows_of(at);
  progress_->update([&](Place& place) { place.row = at.row + rows; });

  // Rounding up gives rank 0 a share of even the smallest batch.
  const Ranks* world = options_.world;
  const int rank = world != nullptr ? world->rank() : 0,
            ranks = world != nullptr ? world->size() : 1;
  const auto start_of = [&](int each) { return at.row + (rows * each + ranks - 1) / ranks; };
  const auto part = [&](const Tensor& t) {
    return slice(t, 0, start_of(rank), start_of(rank + 1));
  };
  if (!at.order.defined()) return {part(all_.input), part(all_.target)};
  const Tensor chosen = part(at.order);
  const auto pick = [&](const Tensor& t) { return index_select(t, 0, chosen.to(t.device())); };
  return {pick(all_.input), pick(all_.target)};
}

Resumable DataLoader::place() const {
  const auto save = [progress = progress_, rows = rows_] {
    const Place place = progress->get();
    return TensorMap{{"rows", tensor(rows, i64)},
                     {"epoch", tensor(place.epoch, i64)},
                     {"row", tensor(place.row, i64)},
                     {"order", place.order.defined() ? place.order : zeros({0}, i64)}};
  };
  const auto prepare = [progress = progress_, rows = rows_](const TensorMap& saved) {
    const std::int64_t saved_rows = detail::saved_integer(saved, "rows");
    if (saved_rows != rows) extend::fail("the data had {} rows, but has {} here", saved_rows, rows);
    const Tensor order = detail::saved_tensor(saved, "order", i64, {detail::any_size});
    if (order.numel() > 0) require_permutation(order, rows);
    const Place loaded{.epoch = detail::saved_integer(saved, "epoch", 0, INT64_MAX / 2),
                       .row = detail::saved_integer(saved, "row", 0, rows),
                       .order = order.numel() > 0 ? order : Tensor(),
                       .was_loaded = true};
    return Resumable::Commit([=] { progress->update([&](Place& place) { place = loaded; }); });
  };
  return {save, prepare};
}

}  // namespace gradus::nn
