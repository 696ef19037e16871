// Lesson 7. Output units and their losses, and why δ = y − t for each of them.
//
// Each loss is the negative log-likelihood of a distribution for the target. For all four it has
// the form L = A(z) − t · z + (terms without z), and the unit's output is y = dA/dz.
// So δ = dL/dz = y − t.
#include "course.hpp"

namespace {

using Function = std::function<Tensor(const Tensor& z)>;

struct OutputUnit {
  std::string name;
  Tensor z, t;
  Function output;
  std::function<Tensor(const Tensor& z, const Tensor& t)> loss;
  std::string formula;  // of A, which makes the probabilities of all targets sum to 1
  Function normaliser;
};

void study(const OutputUnit& unit) {
  heading(unit.name);
  const Tensor z = variable(unit.z), &t = unit.t;
  const Tensor y = unit.output(z), delta = grad(unit.loss(z, t), z);
  fmt::print("z = {:7.4f}\ny = {:7.4f}\nt = {:7.4f}\nδ = {:7.4f}\n\n", z, y, t, delta);

  const auto rest = [&](const Tensor& at) {
    return unit.loss(at, t) - (unit.normaliser(at) - sum(t * at));
  };
  claim(agree(rest(z), rest(randn(z.shape()))),
        fmt::format("L = A(z) − t · z + a constant, with A = {}", unit.formula));
  claim(agree(grad(unit.normaliser(z), z), y), "dA/dz = y");
  claim(agree(delta, y - t), "so δ = y − t");
}

}  // namespace

void lesson() {
  const auto half_squared_error = [](const Tensor& y, const Tensor& t) {
    return nn::mse_loss(y, t, {.reduction = nn::Reduction::sum}) / 2;
  };
  const auto binary_cross_entropy = [](const Tensor& z, const Tensor& t) {
    return nn::binary_cross_entropy_with_logits(z, t, {.reduction = nn::Reduction::sum});
  };
  const auto each_sigmoid = [](const Tensor& z) { return sigmoid(z); };
  const auto sum_of_softplus = [](const Tensor& z) { return sum(softplus(z)); };
  const Tensor scores = tensor({2.0, -1.0, 0.5});

  study({"A quantity: a linear unit, with squared error", tensor({1.5}), tensor({2.25}),
         [](const Tensor& z) { return z; }, half_squared_error, "z² / 2",
         [](const Tensor& z) { return sum(square(z)) / 2; }});
  study({"Yes or no: a sigmoid, with binary cross-entropy", tensor({1.5}), tensor({0}),
         each_sigmoid, binary_cross_entropy, "log(1 + exp z)", sum_of_softplus});
  study({"Any of several labels: a sigmoid for each, with the losses summed", scores,
         tensor({1, 0, 1}), each_sigmoid, binary_cross_entropy, "Σ log(1 + exp z)",
         sum_of_softplus});
  study({"One of several classes: softmax, with cross-entropy", scores, tensor({0, 0, 1}),
         [](const Tensor& z) { return softmax(z, 0); },
         [](const Tensor& z, const Tensor& t) { return nn::cross_entropy(z, t); }, "log Σ exp z",
         [](const Tensor& z) { return logsumexp(z); }});

  heading("A pair that does not match: a sigmoid, with squared error");
  const Tensor z = variable(linspace(-8, 8, 161)), y = sigmoid(z), t = ones(z.shape());
  const Tensor matched = grad(binary_cross_entropy(z, t), z);
  const Tensor mismatched = grad(half_squared_error(y, t), z);
  fmt::print("at z = {:g} with t = 1, δ is {:.5f}; with cross-entropy it is {:.5f}\n\n", z[0],
             mismatched[0], matched[0]);
  claim(agree(mismatched, (y - t) * y * (1 - y)), "the sigmoid's slope y (1 − y) stays in δ");
  claim((mismatched[0] / matched[0]).item() < 1e-3,
        "so a unit that is sure and wrong hardly learns");

  Panel losses({.title = "The loss when t = 1", .x = {"z"}, .y = {"L"}});
  losses.line(z, softplus(-z), {.label = "cross-entropy"})
      .line(z, square(y - t) / 2, {.label = "squared error"});
  Panel deltas({.title = "Its gradient", .x = {"z"}, .y = {"δ = dL/dz"}});
  deltas.line(z, matched, {.label = "y − t"}).line(z, mismatched, {.label = "(y − t) y (1 − y)"});
  plot::write_svg({losses, deltas}, picture("07_output_units.svg"));
}
