// Checks, draws and trains a 784-256-128-10 network on Fashion-MNIST.
// Usage: fashion_mnist [DATA_FOLDER [SEED]]. Where there is no data set, it learns spirals instead.
// Built with WITH_MPI and gradus::distributed, it shares every batch among the ranks of mpirun.
#include <fmt/core.h>

#include <charconv>
#include <cstdio>
#include <filesystem>
#include <gradus/io.hpp>
#include <gradus/nn.hpp>
#include <gradus/nn/ranks.hpp>
#include <numbers>
#include <stdexcept>
#include <string>

#ifdef WITH_MPI
#include <gradus/distributed.hpp>
#endif

using namespace gradus;
namespace fs = std::filesystem;

namespace {

constexpr int epochs = 10;
constexpr int batch_size = 128;
constexpr double first_lr = 2e-3;

// Rows of features with a label each, to learn from and to be tested on.
struct Problem {
  std::string name;
  nn::Batch train, test;
  std::int64_t classes;
};

// Debian keeps the files gzipped, and other copies are often unpacked.
fs::path find_file(const fs::path& folder, const std::string& name) {
  return fs::exists(folder / name) ? folder / name : folder / (name + ".gz");
}

nn::Batch read_images(const fs::path& folder, const std::string& part) {
  const Tensor images = load_idx(find_file(folder, part + "-images-idx3-ubyte"));
  const Tensor labels = load_idx(find_file(folder, part + "-labels-idx1-ubyte"));
  return {reshape(images, {labels.numel(), -1}) / 255, labels.to(i64)};
}

// Noisy points on arms that each wind once around the origin.
nn::Batch make_spirals(int count, int arms) {
  const Tensor arm = randint(arms, {count}), radius = 0.1 + rand({count});
  const Tensor angle = 2 * std::numbers::pi * (radius + arm / arms) + 0.2 * randn({count});
  return {stack({radius * cos(angle), radius * sin(angle)}, 1), arm};
}

Problem load_problem(const fs::path& folder) {
  if (fs::exists(find_file(folder, "train-images-idx3-ubyte"))) {
    return {"Fashion-MNIST", read_images(folder, "train"), read_images(folder, "t10k"), 10};
  }
  return {
      fmt::format("Fashion-MNIST (Debian's dataset-fashion-mnist) is not in {}.\nSpirals instead",
                  folder.string()),
      make_spirals(12000, 3), make_spirals(2000, 3), 3};
}

// Compares backpropagation with finite differences on a few rows, and draws the network and the
// graph of their loss.
void check_and_draw(const nn::Module& model, const nn::Batch& data) {
  const Tensor x = slice(data.input, 0, 0, 4).named("x");
  const Tensor labels = slice(data.target, 0, 0, 4).named("labels");
  const auto loss_of_rows = [&] { return nn::cross_entropy(model(x), labels); };

  const GradcheckReport report = gradcheck(loss_of_rows, model.parameters());
  fmt::print("{}\n", report);
  if (!report.ok()) throw std::runtime_error("the gradients did not pass their check");

  const Tensor loss = loss_of_rows().named("loss");
  loss.backward();
  fs::create_directories("out");
  nn::write_svg(model, "out/network.svg");
  write_dot(loss, "out/graph.dot");
  fmt::print("drew the network in out/network.svg, and wrote the graph to out/graph.dot\n");
  try {
    render(loss, "out/graph.svg");
    fmt::print("drew the graph in out/graph.svg\n\n");
  } catch (const Error& error) {
    fmt::print("{}\n\n", error.what());  // training needs no Graphviz
  }
}

void train(const nn::Module& model, const nn::Batch& data, const nn::Ranks* world) {
  const nn::Adam optimizer(model.parameters(), {.lr = first_lr});
  const auto loss = [&](const Tensor& x, const Tensor& labels) {
    return nn::cross_entropy(model(x), labels);
  };
  // The rate falls along half a cosine, so that the last epochs settle.
  nn::fit(model, optimizer, loss, data,
          {.epochs = epochs,
           .batch_size = batch_size,
           .schedule = nn::CosineAnnealingLR(optimizer, epochs),
           .world = world});
}

double accuracy(const nn::Module& model, const nn::Batch& data) {
  const NoGrad no_grad;
  return mean(argmax(model(data.input), 1) == data.target).item();
}

std::uint64_t parse_seed(const std::string& text) {
  std::uint64_t seed = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, seed);
  if (error != std::errc() || stop != end) {
    throw std::runtime_error("the seed must be a whole number, not \"" + text + '"');
  }
  return seed;
}

void run(const fs::path& folder, const nn::Ranks* world) {
  const Problem problem = load_problem(folder);
  const Shape shape = problem.train.input.shape();
  const nn::MLP model({shape[1], 256, 128, problem.classes}, nn::ReLU{});
  const Device device = is_available(cuda) ? cuda : cpu;
  const bool reports = world == nullptr || world->rank() == 0;
  if (reports) {
    fmt::print("{}: {} rows to train on, {} to test\n", problem.name, shape[0],
               problem.test.target.numel());
    fmt::print("{}\n{} parameters; {} kernels; threads: {}\n\n", model, model.parameter_count(),
               simd_target(), get_num_threads());
    check_and_draw(model, problem.train);
    fmt::print("training on {}; ranks: {}\n", device, world != nullptr ? world->size() : 1);
  }

  const auto moved = [&](const nn::Batch& data) {
    return nn::Batch{data.input.to(device), data.target.to(device)};
  };
  model.to(device);
  train(model, moved(problem.train), world);
  if (reports) fmt::print("\ntest accuracy {:.4f}\n", accuracy(model, moved(problem.test)));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 3 || (argc > 1 && argv[1][0] == '-')) {
    throw std::runtime_error("usage: fashion_mnist [DATA_FOLDER [SEED]]");
  }
  manual_seed(argc > 2 ? parse_seed(argv[2]) : 0);
  const fs::path folder = argc > 1 ? argv[1] : "/usr/share/datasets/fashion-mnist";
#ifdef WITH_MPI
  const World world;
  run(folder, &world);
#else
  run(folder, nullptr);
#endif
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
