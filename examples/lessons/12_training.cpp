// Lesson 12. Full-batch and minibatch descent; overfitting, a validation set, and weight decay.
#include <algorithm>

#include "course.hpp"

namespace {

constexpr double noise = 0.4;

Tensor loss_on(const nn::Module& model, const nn::Batch& data) {
  return nn::mse_loss(model(data.input), data.target);
}

void batches() {
  heading("A minibatch gives a noisy gradient, but many more steps for the same work");
  const Tensor x = randn({512, 10});
  const nn::Batch data = {x, matmul(x, randn({10, 1})) + noise * randn({512, 1})};

  Panel panel({.title = "The same rate and the same work",
               .x = {"epoch"},
               .y = {.label = "loss on all rows", .log = true}});
  const auto train = [&](int batch_size, const std::string& label) {
    const nn::Linear model(10, 1);
    model.weight.assign(0);
    model.bias.assign(0);
    const nn::SGD optimizer(model.parameters(), {.lr = 0.02});
    const nn::DataLoader loader(data.input, data.target,
                                {.batch_size = batch_size, .shuffle = true});
    std::vector<double> losses = {loss_on(model, data).item()};
    for (int epoch = 0; epoch < 10; ++epoch) {
      for (const nn::Batch& batch : loader) descend(optimizer, loss_on(model, batch));
      losses.push_back(loss_on(model, data).item());
    }
    fmt::print("{:14} {:4} steps in 10 epochs, to a loss of {:.3f}\n", label, 10 * loader.size(),
               losses.back());
    panel.line(losses, {.label = label});
    return losses.back();
  };
  const double full = train(512, "full batch"), mini = train(32, "batches of 32");
  train(2, "batches of 2");
  fmt::print("\n");
  claim(mini < full / 3, "after the same epochs, minibatches are far ahead");

  const nn::Linear model(10, 1);
  std::vector<Tensor> gradients;
  for (const nn::Batch& batch : nn::DataLoader(data.input, data.target, {.batch_size = 32})) {
    gradients.push_back(grad(loss_on(model, batch), model.weight));
  }
  claim(agree(mean(stack(gradients), 0), grad(loss_on(model, data), model.weight)),
        "the minibatches' gradients average to the full batch's");
  plot::write_svg({panel}, picture("12_batches.svg"));
}

// It swings about a level that is not zero.
Tensor curve(const Tensor& x) { return 5 + sin(2 * x); }

Tensor spread_out(int count) { return reshape(linspace(-2, 2, count), {-1, 1}); }

// A hidden layer that stays fixed: steep steps all along x, enough to bend a curve at every row.
constexpr int units = 80;
Tensor hidden(const Tensor& x) { return tanh(16 * (x - linspace(-2, 2, units))); }

nn::Batch sample(const Tensor& x) { return {hidden(x), curve(x) + noise * randn(x.shape())}; }

struct Fit {
  nn::Linear output{units, 1};
  std::vector<double> steps, training, validation;  // the losses along the way
};

// Decay pulls a parameter toward 0. Two optimizers let the weights and the bias have their own.
Fit fit(const nn::Batch& training, const nn::Batch& validation, double weight_decay,
        double bias_decay) {
  Fit result;
  const nn::Linear& model = result.output;
  model.weight.assign(0);
  model.bias.assign(mean(training.target));
  const nn::SGD weights({model.weight},
                        {.lr = 0.01, .momentum = 0.3, .weight_decay = weight_decay});
  const nn::SGD biases({model.bias}, {.lr = 0.01, .momentum = 0.3, .weight_decay = bias_decay});
  for (int step = 1, next_look = 1; step <= 5000; ++step) {
    biases.zero_grad();
    descend(weights, loss_on(model, training));
    biases.step();
    if (step < next_look) continue;
    next_look += 1 + next_look / 8;
    result.steps.push_back(step);
    result.training.push_back(loss_on(model, training).item());
    result.validation.push_back(loss_on(model, validation).item());
  }
  return result;
}

void overfitting() {
  heading("A large model learns the noise too, and only rows that it has not seen can tell");
  const Tensor seen = spread_out(40), x = spread_out(400);
  const nn::Batch training = sample(seen), validation = sample(x);
  const Fit free = fit(training, validation, 0, 0);
  const auto best = std::ranges::min_element(free.validation);
  fmt::print("the noise alone makes a loss of {:.3f}\n", noise * noise);
  fmt::print("the validation loss is least, {:.3f}, at step {}\n", *best,
             free.steps[best - free.validation.begin()]);
  fmt::print("at the end it is {:.3f}, and the training loss {:.3f}\n\n", free.validation.back(),
             free.training.back());
  claim(free.training.back() < noise * noise / 2, "the training loss falls far below the noise");
  claim(free.validation.back() > 1.1 * *best, "the validation loss turns and rises: stop early");

  heading("Weight decay keeps the curve smooth. A bias only lifts it, so it is spared");
  const Fit spared = fit(training, validation, 0.5, 0), all = fit(training, validation, 0.5, 0.5);
  const auto offset = [&](const Fit& run) {
    return mean(run.output(training.input) - training.target);
  };
  fmt::print("decay on the weights:  validation loss {:.3f}, mean error {:6.3f}\n",
             spared.validation.back(), offset(spared));
  fmt::print("decay on the bias too: validation loss {:.3f}, mean error {:6.3f}\n\n",
             all.validation.back(), offset(all));
  claim(spared.validation.back() < free.validation.back(), "decay lowers the validation loss");
  claim(abs(offset(spared)).item() < 0.01,
        "with the bias spared, the fit is at the level of the data");
  claim(offset(all).item() < -0.1 && all.validation.back() > spared.validation.back(),
        "with the bias decayed, it sags below the data, and is worse");

  Panel losses(
      {.title = "Training and validation", .x = {.label = "step", .log = true}, .y = {"loss"}});
  losses
      .line(free.steps, free.training,
            {.label = "training", .color = Color::orange, .dashed = true})
      .line(free.steps, free.validation, {.label = "validation", .color = Color::orange})
      .line(spared.steps, spared.validation,
            {.label = "validation, with decay", .color = Color::blue});
  const auto data_panel = [&](const std::string& title) {
    Panel panel({.title = title, .x = {"x"}, .y = {.range = {{2.5, 7}}}});
    return panel.line(x, curve(x), {.label = "truth", .color = Color::grey, .dashed = true})
        .scatter(seen, training.target, {.label = "training rows", .color = Color::black});
  };
  Panel without = data_panel("Without decay"), with = data_panel("With decay");
  without.line(x, free.output(hidden(x)), {.label = "fit", .color = Color::orange});
  with.line(x, all.output(hidden(x)), {.label = "bias decayed", .color = Color::green})
      .line(x, spared.output(hidden(x)), {.label = "bias spared", .color = Color::blue});
  plot::write_svg({losses, without, with}, picture("12_overfitting.svg"));
}

}  // namespace

void lesson() {
  batches();
  overfitting();
}
