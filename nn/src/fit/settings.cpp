// Writes down a run's settings, and compares them with those in a checkpoint.
#include "fit/settings.hpp"

#include <fmt/ranges.h>

#include <bit>
#include <gradus/create.hpp>
#include <gradus/nn/ranks.hpp>
#include <gradus/random_state.hpp>
#include <map>
#include <typeinfo>

#include "digest.hpp"
#include "saved_values.hpp"

namespace gradus::detail {
namespace {

// Ranks may seed themselves differently, and the stream that is saved is the first one's.
std::int64_t first_ranks_seed(const nn::Ranks* world) {
  const Tensor own = tensor(std::bit_cast<std::int64_t>(get_rng_state().seed), i64);
  return (world != nullptr ? world->broadcast(own) : own).to_vector<std::int64_t>()[0];
}

class FitSettings {
 public:
  FitSettings(const nn::Module& model, const nn::Optimizer& optimizer, const nn::Batch& data,
              const nn::FitOptions& options)
      : schedule_(options.schedule), epochs_(options.epochs) {
    for (const nn::Optimizer::Rate& rate : optimizer.rates()) rates_.push_back(rate.initial.item());
    std::vector<double> decays;
    for (std::size_t i = 0; i < optimizer.parameters().size(); ++i)
      decays.push_back(optimizer.weight_decay(i));
    texts_ = {{"data", fmt::format("{}", digest_of(data))},
              {"validation", fmt::format("{}", digest_of(options.validation))},
              {"model", to_string(model)},
              {"optimizer", typeid(optimizer).name()},
              {"lr", fmt::format("{}", fmt::join(rates_, " "))},
              {"weight_decay", fmt::format("{}", fmt::join(decays, " "))},
              {"hyperparameters", fmt::format("{}", fmt::join(optimizer.hyperparameters(), " "))},
              {"seed", fmt::format("{}", first_ranks_seed(options.world))},
              {"batch_size", fmt::format("{}", options.batch_size)},
              {"shuffle", fmt::format("{}", options.shuffle)},
              {"drop_last", fmt::format("{}", options.drop_last)},
              {"patience", fmt::format("{}", options.patience.value_or(0))},
              {"max_grad_norm", fmt::format("{}", options.max_grad_norm.value_or(-1))}};
  }

  void add_to(TensorMap& record) const {
    for (const auto& [name, digest] : digests(epochs_in(record)))
      record.emplace(prefix + name, tensor(digest, i64));
  }

  // A checkpoint need not have the digests.
  void require_same_as(const TensorMap& record) const {
    const std::int64_t done = epochs_in(record);
    if (done > epochs_) extend::fail("it has done {} epochs, but epochs is {}", done, epochs_);
    std::vector<std::string> changed;
    for (const auto& [name, digest] : digests(done)) {
      if (record.contains(prefix + name) && saved_integer(record, prefix + name) != digest)
        changed.push_back(name);
    }
    if (!changed.empty()) refuse_other_run(fmt::format("{}", fmt::join(changed, ", ")));
  }

 private:
  static constexpr const char* prefix = "settings.";

  static std::int64_t epochs_in(const TensorMap& record) {
    return saved_tensor(record, "loss", f64, {any_size}).numel();
  }

  // A schedule is known by some of the rates that it has given so far.
  [[nodiscard]] std::string schedule_up_to(std::int64_t epoch) const {
    std::string text;
    if (!schedule_) return text;
    for (const std::int64_t steps : {std::int64_t{0}, epoch / 2, epoch}) {
      const Tensor rate = schedule_->rule()(tensor(steps, f64), tensor(rates_.at(0), f64));
      text += fmt::format("{:.9g} ", rate.item());
    }
    return text;
  }

  [[nodiscard]] std::map<std::string, std::int64_t> digests(std::int64_t epochs_done) const {
    std::map<std::string, std::string> texts = texts_;
    texts.emplace("schedule", schedule_up_to(epochs_done));
    std::map<std::string, std::int64_t> all;
    for (const auto& [name, text] : texts)
      all.emplace(name, std::bit_cast<std::int64_t>(digest_of(std::as_bytes(std::span(text)))));
    return all;
  }

  std::optional<nn::LRScheduler> schedule_;
  std::int64_t epochs_;
  std::vector<double> rates_;  // of each group, at the start
  std::map<std::string, std::string> texts_;
};

}  // namespace

void refuse_other_run(std::string_view difference) {
  extend::fail(
      "that run differed in its {}. Name another checkpoint, or set .resume = false to replace it",
      difference);
}

nn::Resumable with_settings(const nn::Resumable& record, const nn::Module& model,
                            const nn::Optimizer& optimizer, const nn::Batch& data,
                            const nn::FitOptions& options) {
  const FitSettings settings(model, optimizer, data, options);
  const auto save = [=] {
    TensorMap saved = record.save();
    settings.add_to(saved);
    return saved;
  };
  const auto prepare = [=](const TensorMap& saved) {
    settings.require_same_as(saved);
    return record.prepare(saved);
  };
  return {save, prepare};
}

}  // namespace gradus::detail
