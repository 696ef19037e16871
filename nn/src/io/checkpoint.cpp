// Naming everything in a training state, and saving and loading it under those names.
#include <bit>
#include <gradus/create.hpp>
#include <gradus/io/checkpoint.hpp>
#include <gradus/random_state.hpp>
#include <set>
#include <unordered_map>

#include "io/checkpoint_format.hpp"
#include "io/restoration.hpp"
#include "io/training_state.hpp"
#include "saved_values.hpp"

namespace gradus::nn {
namespace {

Resumable random_stream() {
  const auto save = [] {
    const RandomState state = get_rng_state();
    return TensorMap{{"seed", tensor(std::bit_cast<std::int64_t>(state.seed), i64)},
                     {"draws", tensor(std::bit_cast<std::int64_t>(state.draws), i64)}};
  };
  const auto prepare = [](const TensorMap& saved) -> Resumable::Commit {
    const RandomState state{std::bit_cast<std::uint64_t>(detail::saved_integer(saved, "seed")),
                            std::bit_cast<std::uint64_t>(detail::saved_integer(saved, "draws"))};
    return [state] { set_rng_state(state); };
  };
  return {save, prepare};
}

// A training state, flattened and named as in the file.
class Inventory {
 public:
  explicit Inventory(const TrainingState& state) {
    for (const CheckpointPart& part : state) {
      std::visit([&](const auto& what) { add(part.name, what); }, part.what);
    }
    // Only now are all the parameters' names known.
    std::unordered_map<const void*, std::string> names;
    for (const auto& [name, leaf] : leaves) names.emplace(extend::identity(leaf), name);
    for (const auto& [prefix, optimizer] : optimizers_) add_buffers(prefix, *optimizer, names);
    resumables.emplace_back("random.", random_stream());
  }

  std::vector<NamedTensor> leaves, optimizer_buffers;
  std::vector<std::pair<std::string, Resumable>> resumables;  // each with its prefix

 private:
  // "model." for the first model, "model_2." for the second, and so on.
  std::string next_prefix(const std::string& kind) {
    const int number = ++counts_[kind];
    return number == 1 ? kind + '.' : fmt::format("{}_{}.", kind, number);
  }

  std::string users_path(const std::string& name) {
    if (name.empty() || name.find('.') != std::string::npos || !users_names_.insert(name).second) {
      extend::fail("\"{}\" cannot name a part: names must differ, and have no dots", name);
    }
    return "state." + name;
  }

  void add(const std::string& /*name*/, const Module* model) {
    const std::string prefix = next_prefix("model");
    for (const auto& [path, leaf] : model->named_state()) leaves.push_back({prefix + path, leaf});
  }

  void add(const std::string& /*name*/, const Optimizer* optimizer) {
    const std::string prefix = next_prefix("optimizer");
    optimizers_.emplace_back(prefix, optimizer);
    if (auto history = optimizer->history()) resumables.emplace_back(prefix + "history.", *history);
  }

  void add(const std::string& /*name*/, const LRScheduler* schedule) {
    leaves.push_back({next_prefix("schedule") + "steps", schedule->steps()});
  }

  void add(const std::string& /*name*/, const DataLoader* batches) {
    resumables.emplace_back(next_prefix("data"), batches->place());
  }

  void add(const std::string& name, const Tensor& leaf) {
    if (!extend::is_variable(leaf) && !extend::is_buffer(leaf)) {
      extend::fail("\"{}\" could not be loaded: make it with variable or extend::buffer", name);
    }
    leaves.push_back({users_path(name), leaf});
  }

  void add(const std::string& name, const Resumable& state) {
    if (!state.save || !state.prepare) extend::fail("\"{}\" needs both save and prepare", name);
    resumables.emplace_back(users_path(name) + '.', state);
  }

  // "0.exp_avg" becomes "model.0.weight.exp_avg", which holds in any order of the parameters.
  void add_buffers(const std::string& prefix, const Optimizer& optimizer,
                   const std::unordered_map<const void*, std::string>& names) {
    std::unordered_map<std::string, std::string> by_index;
    for (std::size_t i = 0; i < optimizer.parameters().size(); ++i) {
      const auto known = names.find(extend::identity(optimizer.parameters()[i]));
      if (known != names.end()) by_index.emplace(std::to_string(i), known->second);
    }
    for (auto [name, buffer] : optimizer.state()) {
      const auto owner = by_index.find(name.substr(0, name.find('.')));
      if (owner != by_index.end()) name.replace(0, owner->first.size(), owner->second);
      optimizer_buffers.push_back({prefix + name, buffer});
    }
  }

  std::map<std::string, int> counts_;
  std::set<std::string> users_names_;
  std::vector<std::pair<std::string, const Optimizer*>> optimizers_;
};

}  // namespace

void save_checkpoint(const TrainingState& state, const std::filesystem::path& path,
                     const Metadata& metadata, Location where) {
  const extend::Call call("save_checkpoint", where);
  Metadata marked = metadata;
  marked[detail::checkpoint_key] = std::string(detail::checkpoint_version);
  save_safetensors(detail::tensors_of(state), path, marked);
}

LoadResult load_checkpoint(const TrainingState& state, const std::filesystem::path& path,
                           LoadOptions options, Location where) {
  const extend::Call call("load_checkpoint", where);
  Metadata metadata;
  TensorMap saved = load_safetensors(path, metadata);
  if (!detail::take_checkpoint_mark(metadata, path)) {
    extend::fail("\"{}\" is not a checkpoint. Load a model's weights with nn::load", path.string());
  }
  LoadResult result = detail::restore_state(
      state, std::move(saved), fmt::format("\"{}\" does not fit this run", path.string()), options);
  result.metadata = std::move(metadata);
  return result;
}

}  // namespace gradus::nn

namespace gradus::detail {

TensorMap tensors_of(const nn::TrainingState& state) {
  const nn::Inventory inventory(state);
  TensorMap tensors;
  for (const auto& [name, leaf] : inventory.leaves) tensors.emplace(name, detach(leaf));
  for (const auto& [name, leaf] : inventory.optimizer_buffers) tensors.emplace(name, detach(leaf));
  for (const auto& [prefix, resumable] : inventory.resumables) {
    for (const auto& [name, value] : resumable.save()) tensors.emplace(prefix + name, value);
  }
  return tensors;
}

nn::LoadResult restore_state(const nn::TrainingState& state, TensorMap saved,
                             std::string_view heading, nn::LoadOptions options) {
  const nn::Inventory inventory(state);
  Restoration restoration(std::move(saved));
  restoration.match(inventory.leaves);
  // An optimizer's buffers follow their parameters to f64 only at the next step.
  restoration.match(inventory.optimizer_buffers, /*may_widen=*/true);
  for (const auto& [prefix, resumable] : inventory.resumables) restoration.match(prefix, resumable);
  return restoration.finish(heading, options);
}

}  // namespace gradus::detail
