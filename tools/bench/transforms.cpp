// Gradus's side of transforms.py: `transforms time|values|memory WORKLOAD` prints one measurement.
// Inputs and weights come from a formula, so that the script can give PyTorch the same ones.
#include <fmt/ranges.h>

#include <fstream>
#include <functional>
#include <gradus/nn.hpp>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "timing.hpp"

namespace {

using namespace gradus;
using Tensors = std::vector<Tensor>;
using Workload = std::function<Tensors()>;

Tensor pattern(const Shape& shape, double size = 1) {
  return (size * reshape(sin(square(arange(shape.numel(), f64)) + 1), shape)).to(f32);
}

nn::MLP patterned_mlp() {
  const nn::MLP model({64, 128, 64}, nn::Tanh{});
  for (const Tensor& weight : model.parameters()) weight.assign(pattern(weight.shape(), 0.1));
  return model;
}

Tensor rosenbrock(const Tensor& x) {
  const Tensor head = slice(x, 0, 0, -1);
  return sum(100 * square(slice(x, 0, 1, x.numel()) - square(head)) + square(1 - head));
}

// A function, its gradient, and its Hessian times a vector.
void add_orders(std::map<std::string, Workload>& all, const std::string& name,
                const std::function<Tensor(const Tensors&)>& f, const Tensors& x) {
  Tensors v;
  for (const Tensor& each : x) v.push_back(cos(each));
  all[name] = [=] { return Tensors{f(x)}; };
  all[name + "-gradient"] = [=] { return grad(f)(x); };
  all[name + "-hvp"] = [=] { return hvp(f, x, v).second; };
}

// 1,000 steps, in 25 pieces.
Workload long_model(bool is_checkpointed) {
  return [=] {
    const Tensor w = variable(pattern({64, 64}, 0.15));
    const auto piece = [w](Tensor h) {
      for (int step = 0; step < 40; ++step) h = h + 0.01 * tanh(matmul(h, w));
      return h;
    };
    Tensor h = pattern({512, 64});
    for (int i = 0; i < 25; ++i) h = is_checkpointed ? checkpoint(piece)(h) : piece(h);
    mean(square(h)).backward();
    return Tensors{w.grad()};
  };
}

Workload one_by_one(int count) {
  return [count, x = variable(pattern({count}))] {
    Tensor total = zeros({});
    for (int i = 0; i < count; ++i) total += square(x[i]);
    x.zero_grad();
    total.backward();
    return Tensors{x.grad()};
  };
}

std::map<std::string, Workload> workloads() {
  const nn::MLP model = patterned_mlp();
  const Tensor point = pattern({100});
  const Tensor rows = pattern({128, 64});
  const Tensor targets = cos(rows);
  const auto gradient_of_row = [=](const Tensor& row, const Tensor& target) {
    return grad(nn::mse_loss(model(row), target), model.parameters(), {.create_graph = false});
  };
  std::map<std::string, Workload> all{
      {"hessian", [=] { return Tensors{hessian(rosenbrock)(point)}; }},
      {"jacobian",
       [=, row = rows[0]] {
         const NoGrad untracked;  // PyTorch's weights are not tracked either
         return Tensors{jacobian([&](const Tensor& x) { return model(x); })(row)};
       }},
      {"per-sample", [=] { return vmap(gradient_of_row)(rows, targets); }},
      {"steps", long_model(false)},
      {"steps-checkpoint", long_model(true)},
      {"index-1000", one_by_one(1000)},
      {"index-10000", one_by_one(10'000)}};

  Tensors weights;
  for (const Tensor& parameter : model.parameters()) weights.push_back(detach(parameter));
  const auto loss = [=](const Tensors& w) {
    const Tensor hidden = tanh(matmul(rows, transpose(w[0])) + w[1]);
    return nn::mse_loss(matmul(hidden, transpose(w[2])) + w[3], targets);
  };
  add_orders(all, "mlp", loss, weights);
  add_orders(all, "rosenbrock", [](const Tensors& x) { return rosenbrock(x[0]); }, {point});
  return all;
}

// The most memory that this process has held so far.
long peak_kibibytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (word == "VmHWM:" && status >> word) return std::stol(word);
  }
  throw std::runtime_error("measuring memory needs Linux's /proc");
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, Workload> all = workloads();
  const std::string mode = argc == 3 && all.contains(argv[2]) ? argv[1] : "";
  if (mode == "time") {
    fmt::print("{}\n", median_us(all.at(argv[2])));
  } else if (mode == "values") {
    for (const Tensor& t : all.at(argv[2])())
      fmt::print("{}\n", fmt::join(t.to_vector<float>(), " "));
  } else if (mode == "memory") {
    const long before = peak_kibibytes();
    all.at(argv[2])();
    fmt::print("{}\n", peak_kibibytes() - before);
  } else {
    fmt::print(stderr, "usage: {} time|values|memory WORKLOAD, as transforms.py calls it\n",
               argv[0]);
    return 2;
  }
  return 0;
}
