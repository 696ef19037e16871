// Checkpoints: all that a run needs to go on with the same bits as if it had never stopped.
#pragma once

#include <filesystem>
#include <gradus/io/weights.hpp>
#include <gradus/nn/data.hpp>
#include <gradus/nn/resumable.hpp>
#include <gradus/nn/schedules.hpp>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace gradus::nn {

/// One thing for a checkpoint to hold. It refers to a module, an optimizer, a schedule or a loader,
/// which must outlive it.
struct CheckpointPart {
  CheckpointPart(const Module& model) : what(&model) {}
  CheckpointPart(const Optimizer& optimizer) : what(&optimizer) {}
  CheckpointPart(const LRScheduler& schedule) : what(&schedule) {}
  CheckpointPart(const DataLoader& batches) : what(&batches) {}

  /// A variable or a buffer that is in no module, or any other state.
  CheckpointPart(std::string label, const Tensor& leaf) : name(std::move(label)), what(leaf) {}
  CheckpointPart(std::string label, Resumable state)
      : name(std::move(label)), what(std::move(state)) {}

  std::string name;
  std::variant<const Module*, const Optimizer*, const LRScheduler*, const DataLoader*, Tensor,
               Resumable>
      what;
};

/// Such as `{model, optimizer, schedule, batches}`. Several of one kind are told apart by order.
using TrainingState = std::vector<CheckpointPart>;

/// Writes `state` and the random stream as one safetensors file, whole or not at all.
void save_checkpoint(const TrainingState& state, const std::filesystem::path& path,
                     const Metadata& metadata = {}, Location where = Location::current());

/// Puts all of that back. If anything does not fit, the error lists it, and nothing is changed.
LoadResult load_checkpoint(const TrainingState& state, const std::filesystem::path& path,
                           LoadOptions options = {}, Location where = Location::current());

}  // namespace gradus::nn
