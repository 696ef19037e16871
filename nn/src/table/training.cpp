// Trains a network on a table: the recipe, the step, and when to stop.
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <gradus/autograd.hpp>
#include <gradus/io/weights.hpp>
#include <gradus/nn/losses.hpp>
#include <gradus/nn/optimizers.hpp>
#include <gradus/random_state.hpp>

#include "checks.hpp"
#include "csv/phrases.hpp"
#include "table/run.hpp"

namespace gradus::detail {
namespace {

Study study_of(const Table& table, const Column& target, const nn::TableOptions& options) {
  Study study;
  study_target(table, target, options, study);
  study_inputs(table, options, study);
  study.schema.activation = options.activation;
  for (const std::string& note : table.source().notes) study.findings.push_back({"note", note});
  return study;
}

constexpr double most_weights = 1e8;

double count_weights(const TableSchema& schema, const std::vector<std::int64_t>& layers) {
  double count = 0;
  auto inputs = static_cast<double>(schema.input_width());
  for (const std::int64_t width : layers)
    count += static_cast<double>(width) * std::exchange(inputs, width);
  return count + inputs * static_cast<double>(schema.output_width());
}

Recipe recipe_for(const Study& study, const nn::TableOptions& options) {
  const std::int64_t rows = std::ssize(study.training);
  const bool is_small = rows < 2000;
  const auto usual_batch =
      std::clamp<std::int64_t>(std::bit_floor<std::uint64_t>(rows / 16), 32, 256);
  const std::map<std::string, double> usual_rates{
      {"adamw", 3e-3}, {"adam", 3e-3}, {"rmsprop", 2e-3}, {"adagrad", 5e-2}, {"sgd", 2e-2}};
  Recipe recipe{
      .layers = options.layers.value_or(std::vector<std::int64_t>(2, is_small ? 64 : 128)),
      .optimizer = options.optimizer,
      .lr = options.lr.value_or(choose_by_name(usual_rates, "optimizer", options.optimizer)),
      .batch_size = std::min(rows, options.batch_size.value_or(usual_batch)),
      .epochs = options.epochs,
      .ends_on_all_rows = is_small};
  require_at_least("epochs", recipe.epochs, 1);
  require_at_least("batch_size", recipe.batch_size, 1);
  require_above_zero("lr", recipe.lr);
  for (const std::int64_t width : recipe.layers) require_at_least("the width of a layer", width, 1);
  if (count_weights(study.schema, recipe.layers) > most_weights) {
    extend::fail("the layers {} would have more than {:.0f} weights", recipe.layers, most_weights);
  }

  // Decay acts at every step, so a table with more steps to its epoch needs less.
  const std::int64_t batches = rows / recipe.batch_size;
  recipe.weight_decay = std::min(0.5, 10 / static_cast<double>(batches));
  recipe.patience = std::clamp<std::int64_t>(300 / batches, 8, 30);
  recipe.memory = std::max(50.0, 2 * static_cast<double>(batches));
  return recipe;
}

std::unique_ptr<nn::Optimizer> make_optimizer(const nn::MLP& network, const Recipe& recipe) {
  const std::vector<Tensor> all = network.parameters();
  const double lr = recipe.lr;
  if (recipe.optimizer == "adam") return std::make_unique<nn::Adam>(all, nn::AdamOptions{lr});
  if (recipe.optimizer == "rmsprop")
    return std::make_unique<nn::RMSprop>(all, nn::RMSpropOptions{lr});
  if (recipe.optimizer == "adagrad")
    return std::make_unique<nn::Adagrad>(all, nn::AdagradOptions{lr});
  if (recipe.optimizer == "sgd") return std::make_unique<nn::SGD>(all, nn::SGDOptions{lr, 0.9});
  return std::make_unique<nn::AdamW>(
      nn::decay_only_weights(network),
      nn::AdamWOptions{.lr = lr, .betas = {0.9, 0.99}, .weight_decay = recipe.weight_decay});
}

nn::Batch batch_of(const Study& study, const Encoder& encoder, Rows rows) {
  std::vector<double> answers;
  for (const std::int64_t row : rows) answers.push_back(study.answers[row]);
  const Tensor target = from_span(answers, {std::ssize(rows)});
  return {encoder.encode(rows),
          study.schema.is_regression() ? unsqueeze(target, 1).to(f32) : target.to(i64)};
}

Tensor loss_of(const Tensor& outputs, const Tensor& target) {
  return target.dtype() == i64 ? nn::cross_entropy(outputs, target) : nn::mse_loss(outputs, target);
}

// The accuracy, or R².
double score_of(const Tensor& outputs, const Tensor& target) {
  if (target.dtype() == i64) return mean((argmax(outputs, 1) == target).to(f64)).item();
  return 1 - (mean(square(outputs - target)) / mean(square(target - mean(target)))).item();
}

// What decides the best epoch. For classes it is the Brier score, the squared error of the
// probabilities, since a few confident mistakes raise the loss while the accuracy is still rising.
double error_of(const Tensor& outputs, const Tensor& target) {
  if (target.dtype() != i64) return nn::mse_loss(outputs, target).item();
  const Tensor is_label = unsqueeze(target, 1) == arange(outputs.shape()[1]);
  return mean(sum(square(softmax(outputs, 1) - is_label.to(f32)), 1)).item();
}

}  // namespace

TableRun::TableRun(const Table& table, const Column& target, const nn::TableOptions& options)
    : title(std::filesystem::path(table.source().file).filename().string()),
      seed(get_rng_state().seed),
      study(study_of(table, target, options)),
      recipe(recipe_for(study, options)),
      learner(make_network(study.schema, recipe.layers)),
      average(learner.clone()),
      best(learner.clone()),
      optimizer(make_optimizer(learner, recipe)),
      steps(extend::buffer(tensor(0, f64))),
      step(compile([this](const Tensor& rows) { return train_on(rows); }, {.recheck_every = 0})) {
  std::vector<std::int64_t> rows = study.training;
  rows.insert(rows.end(), study.validation.begin(), study.validation.end());
  all = batch_of(study, Encoder(study.schema, table), rows);
  const auto part = [&](std::int64_t first, std::int64_t last) {
    return nn::Batch{slice(all.input, 0, first, last), slice(all.target, 0, first, last)};
  };
  training = part(0, std::ssize(study.training));
  validation = part(std::ssize(study.training), std::ssize(rows));
  study.findings.push_back(
      {"network",
       fmt::format("{} with {}, by {} at a rate of {} in batches of {}", widths_of(learner),
                   options.activation, recipe.optimizer, recipe.lr, recipe.batch_size)});
}

Tensor TableRun::validation_outputs(const nn::MLP& network) const {
  const NoGrad no_grad;
  std::vector<Tensor> parts;
  for (const auto& batch : nn::DataLoader(validation.input, validation.target, {1024})) {
    parts.push_back(network(batch.input));
  }
  return cat(parts, 0);
}

Tensor TableRun::train_on(const Tensor& rows) const {
  optimizer->zero_grad();
  const Tensor loss =
      loss_of(learner(index_select(all.input, 0, rows)), index_select(all.target, 0, rows));
  loss.backward();
  optimizer->step();

  // At first the average forgets quickly, since the early weights are the poorest.
  const NoGrad no_grad;
  const Tensor share = maximum(4 / (steps + 4), 1 / recipe.memory).to(f32);
  steps.assign(steps + 1);
  const std::vector<Tensor> weights = learner.parameters(), means = average.parameters();
  for (std::size_t i = 0; i < weights.size(); ++i) {
    means[i].assign(means[i] + share * (weights[i] - means[i]));
  }
  return loss;
}

void TableRun::judge_epoch() {
  nn::History& history = progress.history;
  const Tensor outputs = validation_outputs(average);
  const double error = error_of(outputs, validation.target);
  require_stable(error);
  history.loss.push_back(progress.loss_sum / static_cast<double>(progress.batch));
  history.validation_loss.push_back(loss_of(outputs, validation.target).item());
  history.metric.push_back(score_of(outputs, validation.target));
  if (error < progress.best_error) {
    progress.best_error = error;
    history.best_epoch = std::ssize(history.loss) - 1;
    nn::load_state_dict(best, nn::state_dict(average));
  }
  if (error < progress.mark_to_beat) {
    progress.mark_to_beat = error * 0.995 - 2e-4;  // a smaller gain is not worth waiting for
    progress.epochs_without_gain = 0;
  } else if (++progress.epochs_without_gain == recipe.patience / 2) {
    optimizer->set_lr(optimizer->lr() / 2);
  }
}

bool TableRun::has_converged(const RunProgress& reached) const {
  return std::ssize(reached.history.loss) >= recipe.epochs ||
         reached.epochs_without_gain >= recipe.patience;
}

std::int64_t TableRun::final_epochs() const {
  if (!recipe.ends_on_all_rows) return 0;
  // A few dozen held-out rows may favour, by chance, an epoch that has hardly begun to learn.
  constexpr std::int64_t fewest_steps = 100;
  const std::int64_t fewest =
      std::min<std::int64_t>(fewest_steps / (std::ssize(study.training) / recipe.batch_size),
                             std::ssize(progress.history.loss));
  return std::max(progress.history.best_epoch / 2 + 1, fewest);
}

void TableRun::begin_final_epochs() {
  progress.final_epochs_left = final_epochs();
  for (const nn::MLP& network : {learner, average})
    nn::load_state_dict(network, nn::state_dict(best));
  steps.assign(zeros_like(steps));
}

void TableRun::require_stable(double measured) const {
  if (std::isfinite(measured)) return;
  extend::fail("the loss became {}. Lower the option lr from {}", measured, recipe.lr);
}

}  // namespace gradus::detail

namespace gradus::nn {

TableTraining::TableTraining(const Table& table, std::string_view target,
                             const TableOptions& options, Location where) {
  const extend::Call call("train", where);
  run_ = std::make_shared<detail::TableRun>(table, table.column(target), options);
}

std::string TableTraining::plan() const {
  std::string text;
  for (const detail::Finding& finding : run_->study.findings) {
    text += fmt::format("{}{:11} {}", text.empty() ? "" : "\n", finding.topic, finding.text);
  }
  return text;
}

void TableTraining::advance(Location where) {
  const extend::Call call("train", where);
  if (is_finished()) return;
  detail::TableRun& run = *run_;
  detail::RunProgress& progress = run.progress;
  if (progress.batch == 0)
    progress.order = randperm((run.is_final() ? run.all : run.training).input.shape()[0]);
  constexpr std::int64_t most_steps = 1000;
  const std::int64_t size = run.recipe.batch_size, batches = progress.order.numel() / size;
  const std::int64_t stop = std::min(batches, progress.batch + most_steps);
  for (std::int64_t& i = progress.batch; i < stop; ++i) {
    progress.loss_sum += run.step(slice(progress.order, 0, i * size, (i + 1) * size)).item();
  }
  run.require_stable(progress.loss_sum);
  if (stop < batches) return;

  if (run.is_final()) {
    --progress.final_epochs_left;
  } else {
    run.judge_epoch();
    if (run.has_converged(progress)) run.begin_final_epochs();
  }
  progress.batch = 0;
  progress.loss_sum = 0;
}

bool TableTraining::is_finished() const { return run_->progress.final_epochs_left == 0; }

TableModel TableTraining::finish(Location where) {
  while (!is_finished()) advance(where);
  return model();
}

const History& TableTraining::history() const { return run_->progress.history; }

TableModel TableTraining::model() const {
  const MLP network = (is_finished() ? run_->average : run_->best).clone();
  return {std::make_shared<const detail::TableSchema>(run_->study.schema), network};
}

std::string TableTraining::origin() const {
  std::string text =
      fmt::format("the weights of epoch {} of {}, which did best on the held-out rows",
                  history().best_epoch + 1, history().loss.size());
  if (!is_finished() || run_->final_epochs() == 0) return text;
  return fmt::format("{}, then trained on all rows for {}", text,
                     detail::counted(run_->final_epochs(), "epoch"));
}

TableScore TableTraining::score() const {
  const detail::TableSchema& schema = run_->study.schema;
  const Tensor& target = run_->validation.target;
  const Tensor outputs = run_->validation_outputs(run_->best);
  const std::string rows = detail::counted(target.numel(), "held-out row");
  TableScore score{.value = detail::score_of(outputs, target), .text = {}};
  if (schema.is_regression()) {
    const auto error = [&](const Tensor& guess) {
      return schema.scaling.spread * std::sqrt(detail::error_of(guess, target));
    };
    score.baseline = detail::score_of(zeros_like(outputs), target);
    score.text = fmt::format(
        "R² {:.3f} and RMS error {:.4g} on {}; always answering the mean gives {:.3f} and {:.4g}",
        score.value, error(outputs), rows,
        std::round(1000 * score.baseline) / 1000 + 0.0,  // never "-0.000"
        error(zeros_like(outputs)));
  } else {
    std::vector<std::int64_t> counts(schema.classes.size());
    for (const std::int64_t label : run_->training.target.to_vector<std::int64_t>())
      ++counts[label];
    const std::int64_t commonest = std::ranges::max_element(counts) - counts.begin();
    score.baseline = mean((target == commonest).to(f64)).item();
    score.text =
        fmt::format("accuracy {:.3f} on {}; always answering {} gives {:.3f}", score.value, rows,
                    detail::excerpt(schema.classes.values()[commonest]), score.baseline);
  }
  return score;
}

}  // namespace gradus::nn
