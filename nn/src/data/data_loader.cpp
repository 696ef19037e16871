// Cutting a data set into minibatches.
#include <gradus/extend.hpp>
#include <gradus/indexing.hpp>
#include <gradus/nn/data.hpp>
#include <gradus/random.hpp>
#include <gradus/rearrange.hpp>

namespace gradus::nn {

DataLoader::DataLoader(const Tensor& inputs, const Tensor& targets, DataLoaderOptions options,
                       Location where)
    : all_{inputs, targets}, options_(options), where_(where) {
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

std::int64_t DataLoader::size() const {
  const bool short_batch = !options_.drop_last && rows_ % options_.batch_size != 0;
  return rows_ / options_.batch_size + (short_batch ? 1 : 0);
}

DataLoader::Iterator DataLoader::begin() const {
  const extend::Call call("DataLoader", where_);
  return {.loader = this, .order = options_.shuffle ? randperm(rows_) : Tensor()};
}

Batch DataLoader::batch(std::int64_t index, const Tensor& order) const {
  const extend::Call call("DataLoader", where_);
  const std::int64_t start = index * options_.batch_size;
  const auto part = [&](const Tensor& t) {
    return slice(t, 0, start, start + options_.batch_size);
  };
  if (!order.defined()) return {part(all_.input), part(all_.target)};
  const Tensor rows = part(order);
  const auto pick = [&](const Tensor& t) { return index_select(t, 0, rows.to(t.device())); };
  return {pick(all_.input), pick(all_.target)};
}

}  // namespace gradus::nn
