// A convolutional network that tells the ten kinds of clothing in Fashion-MNIST apart.
//
// A filter looks for the same small pattern everywhere, so it needs few weights; pooling then keeps
// whether the pattern was near, and forgets exactly where.
#include "example.hpp"

void example(bool quick) {
  const auto [train, test] = quick ? load_images(2000, 500) : load_images(60000, 10000);
  const Device device = is_available(cuda) ? cuda : cpu;
  const Tensor images = unsqueeze(train.input, 1).to(device),
               unseen = unsqueeze(test.input, 1).to(device);
  const nn::Sequential model(nn::Conv2d(1, 12, 3, {.padding = 1}), nn::MaxPool2d(2), nn::ReLU(),
                             nn::Conv2d(12, 24, 3, {.padding = 1}), nn::MaxPool2d(2), nn::ReLU(),
                             nn::Flatten(), nn::Dropout(0.1), nn::Linear(24 * 7 * 7, 10));
  model.to(device);
  fmt::print("{}\n", nn::summary(model, slice(images, 0, 0, 1)));

  heading(fmt::format("Training on {}", device));
  const int epochs = quick ? 3 : 8;
  const nn::Adam optimizer(model.parameters(), {.lr = 0.01});
  const auto loss = [&](const Tensor& x, const Tensor& y) {
    return nn::cross_entropy(model(x), y);
  };
  const auto share_right = [&](const Tensor& x, const Tensor& y) {
    return mean(argmax(model(x), 1) == y);
  };
  // The test images are only watched: nothing is chosen by them.
  const nn::History history = nn::fit(model, optimizer, loss, {images, train.target.to(device)},
                                      {.epochs = epochs,
                                       .batch_size = 50,
                                       .validation = {unseen, test.target.to(device)},
                                       .metric = share_right,
                                       .schedule = nn::CosineAnnealingLR(optimizer, epochs)});
  const double goal = quick ? 0.75 : 0.9;
  claim(history.metric.back() >= goal,
        fmt::format("It gets {:.3f} of the test images right, which is at least {}.",
                    history.metric.back(), goal));

  const NoGrad no_grad;
  const Tensor few = slice(unseen, 0, 0, 6);
  const Tensor all = relu(model[0](few));
  const Tensor responses = index_select(all, 1, topk(stddev(all, {0, 2, 3}), 5).indices);
  const Tensor scaled = responses / (max(responses, {0, 2, 3}, true) + 1e-6);
  plot::write_svg(
      {Panel({.title = "Test accuracy", .x = {"epoch"}}).line(arange(epochs) + 1, history.metric),
       gallery("Images, and five filters' responses", cat({few, scaled}, 1))},
      picture("fashion_cnn.svg"));
}
