// Averaging gradients: one small sum settles the weights and who has what, then a few large ones.
#include <algorithm>
#include <gradus/distributed.hpp>
#include <gradus/exchange.hpp>
#include <gradus/extend.hpp>
#include <map>
#include <unordered_set>

#include "collectives.hpp"

namespace gradus {
namespace {

// Below this many elements, a message's latency costs more than copying them into a bucket does.
constexpr std::int64_t least_sent_alone = 1 << 18;
constexpr std::int64_t full_bucket = 1 << 22;

std::vector<nn::NamedTensor> distinct_trainable(const std::vector<Tensor>& parameters) {
  std::vector<nn::NamedTensor> trainable;
  std::unordered_set<const void*> seen;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Tensor& each = parameters[i];
    if (!each.defined() || !extend::is_variable(each))
      extend::fail("parameter {} is not a variable", i);
    if (!each.requires_grad() || !seen.insert(extend::identity(each)).second) continue;
    trainable.push_back({each.name().empty() ? fmt::format("parameter {}", i) : each.name(), each});
  }
  return trainable;
}

Tensor count_of(const Operand& rows) {
  if (rows.tensor != nullptr) {
    if (rows.tensor->numel() != 1)
      extend::fail("rows must be one number, not {}", rows.tensor->shape());
    return reshape(rows.tensor->to(cpu).to(f64), {1});
  }
  const auto count = rows.number.real;
  if (!std::isfinite(count) || count < 0) extend::fail("rows cannot be {}", count);
  return full({1}, count, f64);
}

// Lists of parameters, each of one dtype and on one device, whose gradients go in one message.
std::vector<std::vector<Tensor>> into_buckets(const std::vector<Tensor>& parameters) {
  struct Open {
    std::size_t bucket = 0;
    std::int64_t room = 0;
  };
  std::vector<std::vector<Tensor>> buckets;
  std::map<std::pair<DType, Device>, Open> open;
  for (const Tensor& each : parameters) {
    if (each.numel() >= least_sent_alone) {
      buckets.push_back({each});
      continue;
    }
    Open& last = open[{each.dtype(), each.device()}];
    if (last.room <= 0) {
      last = {buckets.size(), full_bucket};
      buckets.emplace_back();
    }
    buckets[last.bucket].push_back(each);
    last.room -= each.numel();
  }
  return buckets;
}

void average_bucket(const std::vector<Tensor>& bucket, const Tensor& share) {
  std::vector<Tensor> parts;
  for (const Tensor& each : bucket) parts.push_back(flatten(each.grad()));
  const Tensor own = parts.size() == 1 ? parts[0] : cat(parts);
  // The mean over no rows may have left NaN, which a share of exactly 0 must wipe out.
  const Tensor total = detail::summed_over_ranks(extend::chain_product(share.to(own.dtype()), own),
                                                 "sums gradients of " + detail::form_of(own));
  std::int64_t start = 0;
  for (const Tensor& each : bucket) {
    each.set_grad(reshape(slice(total, 0, start, start + each.numel()), each.shape()));
    start += each.numel();
  }
}

}  // namespace

void World::average_gradients(const std::vector<Tensor>& parameters, const Operand& rows) const {
  const extend::Call call("average_gradients", rows.where);
  const NoGrad no_grad;
  const std::vector<nn::NamedTensor> trainable = distinct_trainable(parameters);
  const Tensor own_rows = count_of(rows);
  if (size() == 1) return;

  std::vector<double> holders;  // of each gradient: first 0 or 1, and then how many in all
  for (const auto& [name, each] : trainable) holders.push_back(each.has_grad() ? 1 : 0);
  // A rank that has every gradient knows that all will be sent. Any other must read the counts.
  const bool must_ask = std::ranges::count(holders, 0) > 0;
  if (must_ask && extend::decline_recording()) return;
  const Tensor totals =
      detail::summed_over_ranks(cat({from_span(holders, {holders.size()}), own_rows}),
                                "averages gradients" + detail::forms_of(trainable));
  if (must_ask) holders = totals.to_vector<double>();

  std::vector<Tensor> used;
  for (std::size_t i = 0; i < trainable.size(); ++i) {
    if (holders[i] > 0) used.push_back(trainable[i].tensor);
  }
  const Tensor share = extend::chain_product(own_rows[0], 1 / totals[-1]);
  for (const auto& bucket : into_buckets(used)) average_bucket(bucket, share);
}

}  // namespace gradus
