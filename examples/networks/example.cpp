// Runs one example of a network, and fails if one of its claims does. Usage: NAME [--quick] [SEED]
#include "example.hpp"

#include <gradus/io.hpp>

namespace {

constexpr int side = 28;

nn::Batch read_images(const std::string& prefix, std::int64_t rows) {
  const auto read = [&](const char* name) { return slice(load_idx(prefix + name), 0, 0, rows); };
  return {read("-images-idx3-ubyte.gz") / 255, read("-labels-idx1-ubyte.gz").to(i64)};
}

// Ellipses of any size near the centre, filled or hollow. The label says which, and how they lean.
nn::Batch draw_images(std::int64_t rows) {
  const Tensor labels = randint(10, {rows}), kind = reshape(labels, {rows, 1, 1});
  const auto around = [&](double middle, double spread) {
    return middle + spread * randn({rows, 1, 1});
  };
  const Tensor x = linspace(-1, 1, side) - around(0, 0.05);
  const Tensor y = unsqueeze(linspace(-1, 1, side), 1) - around(0, 0.05);
  const Tensor angle = kind * (std::acos(-1.0) / 5) + around(0, 0.1);
  const Tensor radius = hypot((x * cos(angle) + y * sin(angle)) / around(0.8, 0.05),
                              (y * cos(angle) - x * sin(angle)) / around(0.45, 0.04));
  return {sigmoid(12 * where(kind < 5, 1 - radius, 0.25 - abs(radius - 0.8))), labels};
}

}  // namespace

Split load_images(std::int64_t train_rows, std::int64_t test_rows) {
  const std::string folder = "/usr/share/datasets/fashion-mnist/";
  if (std::filesystem::exists(folder)) {
    return {read_images(folder + "train", train_rows), read_images(folder + "t10k", test_rows)};
  }
  fmt::print("Debian's dataset-fashion-mnist is not installed, so the images are generated.\n");
  return {draw_images(train_rows), draw_images(test_rows)};
}

double accuracy(const Tensor& scores, const Tensor& labels) {
  return mean(argmax(scores, 1) == labels).item();
}

Panel gallery(const std::string& title, const Tensor& images) {
  const Tensor framed = pad(images, {1, 1, 1, 1}, {.value = min(images).item()});
  const Tensor sheet = flatten(flatten(transpose(framed, 1, 2), 2), 0, 1);
  return Panel({.title = title, .square = true}).heat_map(sheet, {.levels = 16});
}

int main(int argc, char** argv) {
  std::vector<std::string_view> arguments(argv + 1, argv + argc);
  const bool quick = std::erase(arguments, "--quick") > 0;
  return run_claims(arguments, fmt::format("{} [--quick] [SEED]", argv[0]),
                    [&] { example(quick); });
}
