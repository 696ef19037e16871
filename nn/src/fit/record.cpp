// Snapshots of weights, and the record of a run as tensors.
#include "fit/record.hpp"

#include <gradus/create.hpp>
#include <gradus/pointwise.hpp>

#include "saved_values.hpp"

namespace gradus::detail {
namespace {

Tensor list_tensor(const std::vector<double>& list) { return from_span(list, {list.size()}); }

TensorMap saved_record(const FitRecord& record) {
  const auto& [history, epoch_loss, best, sample] = record;
  TensorMap saved{{"loss", list_tensor(history.loss)},
                  {"validation_loss", list_tensor(history.validation_loss)},
                  {"metric", list_tensor(history.metric)},
                  {"best_epoch", tensor(history.best_epoch, i64)},
                  {"epoch_loss", list_tensor({epoch_loss.total, epoch_loss.rows})},
                  {"sample.rows", tensor(sample.rows, i64)},
                  {"sample.loss", tensor(sample.value, f64)}};
  for (std::size_t i = 0; i < best.leaves.size(); ++i) {
    saved.emplace("best." + best.leaves[i].name, best.values[i]);
  }
  return saved;
}

FitRecord loaded_record(const TensorMap& saved, const std::vector<nn::NamedTensor>& weights) {
  const auto list = [&](const char* name, std::int64_t size = any_size) {
    return saved_tensor(saved, name, f64, {size}).to_vector<double>();
  };
  FitRecord record;
  nn::History& history = record.history;
  history = {list("loss"), list("validation_loss"), list("metric")};
  history.best_epoch =
      saved_integer(saved, "best_epoch", -1, std::ssize(history.validation_loss) - 1);
  const std::vector<double> sums = list("epoch_loss", 2);
  record.epoch_loss = {sums[0], sums[1]};
  if (saved.contains("sample.rows")) {
    record.sample = {saved_integer(saved, "sample.rows", 0),
                     saved_tensor(saved, "sample.loss", f64, {}).item()};
  }
  if (weights.empty() || !saved.contains("best." + weights[0].name)) return record;
  record.best.leaves = weights;
  for (const auto& [name, leaf] : weights) {
    record.best.values.push_back(saved_tensor(saved, "best." + name, leaf.dtype(), leaf.shape()));
  }
  return record;
}

}  // namespace

Snapshot::Snapshot(std::vector<nn::NamedTensor> watched) : leaves(std::move(watched)) {
  for (const nn::NamedTensor& each : leaves) values.push_back(detach(each.tensor));
}

void Snapshot::restore() const {
  for (std::size_t i = 0; i < leaves.size(); ++i) leaves[i].tensor.assign(values[i]);
}

void Snapshot::restore_unless(const Tensor& is_fine) const {
  const NoGrad no_grad;
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    const Tensor& leaf = leaves[i].tensor;
    // A count of steps on the CPU would have to wait for a verdict from the GPU.
    if (leaf.device() != is_fine.device()) continue;
    leaf.assign(where(is_fine, leaf, values[i].to(leaf.device())));
  }
}

nn::Resumable FitRecord::resumable(const std::vector<nn::NamedTensor>& weights) {
  return {.save = [this] { return saved_record(*this); },
          .prepare = [this, weights](const TensorMap& saved) -> nn::Resumable::Commit {
            return [this, loaded = loaded_record(saved, weights)] { *this = loaded; };
          }};
}

}  // namespace gradus::detail
