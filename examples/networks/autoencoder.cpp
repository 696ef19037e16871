// A deep autoencoder squeezes each image through a few numbers, and loses less than the best linear
// map of that width does.
#include "example.hpp"

namespace {

constexpr int code = 4;

// The projection onto the first principal components of `x`, by power iteration.
std::function<Tensor(const Tensor&)> principal_projection(const Tensor& x) {
  const Tensor centre = mean(x, 0), covariance = matmul(transpose(x - centre), x - centre);
  std::vector<Tensor> axes;
  while (axes.size() < code) {
    Tensor axis = randn(centre.shape());
    for (int step = 0; step < 100; ++step) {
      axis = matmul(covariance, axis);
      for (const Tensor& earlier : axes) axis -= dot(axis, earlier) * earlier;
      axis /= norm(axis);
    }
    axes.push_back(axis);
  }
  return [centre, basis = stack(axes)](const Tensor& rows) {
    return centre + matmul(matmul(rows - centre, transpose(basis)), basis);
  };
}

}  // namespace

void example(bool quick) {
  const Split images = load_images(quick ? 6000 : 60000, quick ? 1000 : 10000);
  const Tensor train = flatten(images.train.input, 1), test = flatten(images.test.input, 1);
  const int wide = quick ? 96 : 400, narrow = quick ? 48 : 100, epochs = quick ? 10 : 25;

  const nn::MLP encoder({784, wide, narrow, code}, nn::SiLU{}),
      decoder({code, narrow, wide, 784}, nn::SiLU{});
  const nn::Sequential model(encoder, decoder);
  fmt::print("{}\n\n", nn::summary(model, test));
  const auto loss = [&](const Tensor& x, const Tensor& same) {
    return nn::binary_cross_entropy_with_logits(model(x), same);
  };
  const nn::AdamW optimizer(nn::decay_only_weights(model), {.lr = quick ? 5e-3 : 2e-3});
  nn::fit(model, optimizer, loss, {train, train},
          {.epochs = epochs,
           .batch_size = 64,
           .validation = {test, test},
           .schedule = nn::CosineAnnealingLR(optimizer, epochs)});

  const NoGrad no_grad;
  const Tensor deep = sigmoid(model(test)), linear = clamp(principal_projection(train)(test), 0, 1);
  const double deep_error = nn::mse_loss(deep, test).item(),
               linear_error = nn::mse_loss(linear, test).item();
  fmt::print(
      "\nsquared error of a test pixel, through {} numbers: {:.4f} deep, {:.4f} by principal "
      "components\n\n",
      code, deep_error, linear_error);
  claim(deep_error < 0.8 * linear_error, "the autoencoder's error is at least a fifth lower");

  std::vector<Panel> panels;
  for (const auto& [title, rows] : {std::pair("Test images", test),
                                    {"The autoencoder's", deep},
                                    {"Principal components'", linear}}) {
    panels.push_back(gallery(title, reshape(slice(rows, 0, 0, 16), {4, 4, 28, 28})));
  }
  plot::write_svg(panels, picture("autoencoder.svg"));
}
