// A deep belief network and a stacked denoising autoencoder learn layer by layer from images with
// no labels, and are then fine-tuned on a few that have one.
#include "example.hpp"

namespace {

constexpr int labelled = 500;

// Each layer learns to restore its input from a copy with a third of it blanked out.
nn::Sequential denoising_stack(const std::vector<std::int64_t>& widths, Tensor features,
                               int epochs) {
  nn::Sequential stack;
  for (std::size_t layer = 1; layer < widths.size(); ++layer) {
    const nn::Sequential encoder(nn::Linear(widths[layer - 1], widths[layer]), nn::Sigmoid{});
    const nn::Sequential both(encoder, nn::Linear(widths[layer], widths[layer - 1]));
    const auto loss = [&](const Tensor& x, const Tensor& clean) {
      return nn::binary_cross_entropy_with_logits(both(where(rand(x.shape()) < 0.33, 0, x)), clean);
    };
    nn::fit(both, nn::Adam(both.parameters(), {.lr = 5e-3}), loss, {features, features},
            {.epochs = epochs, .batch_size = 64, .progress = false});
    features = detach(encoder(features));
    stack.push_back(encoder);
  }
  return stack;
}

struct Accuracies {
  double frozen, tuned;
};

// Puts a classifier on `body`, and trains that alone and then everything.
Accuracies fine_tune(const nn::AnyModule& body, std::int64_t width, const Split& data,
                     const std::string& name, Panel& curves) {
  nn::Sequential model;
  model.push_back(body);
  model.push_back(nn::Linear(width, 10));
  const auto loss = [&](const Tensor& x, const Tensor& y) {
    return nn::cross_entropy(model(x), y);
  };
  const auto right = [&](const Tensor& x, const Tensor& y) {
    return mean(argmax(model(x), 1) == y);
  };
  const auto train = [&](double lr) {
    return nn::fit(model, nn::Adam(model.parameters(), {.lr = lr}), loss, data.train,
                   {.epochs = 15,
                    .batch_size = 50,
                    .validation = data.test,
                    .metric = right,
                    .progress = false})
        .metric;
  };
  model[0].requires_grad(false);
  std::vector<double> shares = train(2e-2);
  const double frozen = shares.back();
  model[0].requires_grad(true);
  for (const double share : train(1e-3)) shares.push_back(share);

  fmt::print("{:22} {:.3f} with its layers frozen, {:.3f} fine-tuned\n", name, frozen,
             shares.back());
  curves.line(shares, {.label = name});
  return {frozen, shares.back()};
}

}  // namespace

void example(bool quick) {
  const Split images = load_images(quick ? 5000 : 60000, quick ? 1000 : 10000);
  const Tensor unlabelled = flatten(images.train.input, 1);
  const Split data = {
      {slice(unlabelled, 0, 0, labelled), slice(images.train.target, 0, 0, labelled)},
      {flatten(images.test.input, 1), images.test.target}};
  const std::int64_t width = quick ? 100 : 300;
  const std::vector<std::int64_t> widths = {784, width, width, width};
  const int epochs = quick ? 4 : 10;
  heading(fmt::format("Test accuracy, from {} images of which {} have a label",
                      unlabelled.shape()[0], labelled));

  const nn::DeepBeliefNetwork beliefs(widths);
  beliefs.pretrain(unlabelled, {.epochs = epochs, .lr = quick ? 1e-2 : 2e-3});
  const nn::Sequential denoiser = denoising_stack(widths, unlabelled, epochs);
  const Tensor filters = reshape(slice(beliefs.at<nn::RBM>(0).weight, 0, 0, 16), {4, 4, 28, 28});
  const Panel learned = gallery("Weights of the first RBM", detach(filters));

  Panel curves(
      {.title = "Frozen for 15 epochs, then thawed", .x = {"epoch"}, .y = {"test accuracy"}});
  fine_tune(denoising_stack(widths, unlabelled, 0), width, data, "random sigmoid layers", curves);
  // Rectified units made pre-training rare, since they learn well from random weights.
  const Accuracies random = fine_tune(nn::Sequential(nn::MLP(widths), nn::ReLU{}), width, data,
                                      "random ReLU layers", curves);
  const Accuracies believed = fine_tune(beliefs, width, data, "deep belief network", curves);
  const Accuracies denoised = fine_tune(denoiser, width, data, "denoising autoencoder", curves);
  fmt::print("\n");
  claim(std::min(believed.frozen, denoised.frozen) > random.frozen + 0.03,
        "frozen, both pre-trained networks beat random ReLU layers by more than 3 points");
  claim(std::min(believed.tuned, denoised.tuned) > 0.7, "fine-tuned, both get more than 70% right");
  plot::write_svg({curves, learned}, picture("pretraining.svg"));
}
