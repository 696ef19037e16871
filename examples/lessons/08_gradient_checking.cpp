// Lesson 8. Gradient checking: its error, its cost, and a bug that only it can find.
#include <algorithm>
#include <utility>

#include "course.hpp"

namespace {

Panel error_against_step() {
  heading("A finite difference needs a step that is neither large nor tiny");
  const auto f = [](const Tensor& x) { return exp(sin(x)); };
  // Rounding is erratic at any one point, so each error is a mean over many.
  const Tensor x = variable(linspace(0.5, 1.2, 50)), exact = grad(sum(f(x)), x);
  const Tensor h = pow(10, -reshape(arange(1, 15, f64), {-1, 1}));
  const Tensor one_sided = mean(abs((f(x + h) - f(x)) / h - exact), 1);
  const Tensor two_sided = mean(abs((f(x + h) - f(x - h)) / (2 * h) - exact), 1);

  fmt::print("step   one-sided  two-sided\n");
  for (int i = 0; i < h.numel(); ++i) {
    fmt::print("{:.0e}  {:9.1e}  {:9.1e}\n", h[i][0], one_sided[i], two_sided[i]);
  }
  fmt::print("\n");
  const auto order = [](const Tensor& error) { return std::log10((error[1] / error[2]).item()); };
  claim(std::abs(order(one_sided) - 1) < 0.05, "the one-sided error falls like h");
  claim(std::abs(order(two_sided) - 2) < 0.05, "the two-sided error falls like h²");
  claim((min(two_sided) / min(one_sided)).item() < 0.1, "its best is over ten times better");
  claim((two_sided[-1] / min(two_sided)).item() > 1e6, "at a tiny step, rounding ruins it");

  Panel panel({.title = "The error of a finite difference",
               .x = {.label = "step h", .log = true},
               .y = {.label = "error", .log = true}});
  return panel.line(h, one_sided, {.label = "one-sided"})
      .line(h, two_sided, {.label = "two-sided"});
}

void cost(const Tensor& x, const Tensor& t) {
  heading("It costs two forward passes for every parameter");
  const nn::MLP model({1, 8, 8, 1}, nn::Tanh{});
  int passes = 0;
  const auto loss = [&] {
    ++passes;
    return nn::mse_loss(model(x), t);
  };
  loss().backward();
  fmt::print("backpropagation:    {} forward pass and its backward sweep\n",
             std::exchange(passes, 0));

  constexpr double h = 1e-5;
  double worst = 0;
  for (const Tensor& parameter : model.parameters()) {
    const Tensor value = detach(parameter), nudges = h * eye(value.numel());
    const auto loss_after = [&](const Tensor& nudge) {
      parameter.assign(value + reshape(nudge, value.shape()));
      return loss();
    };
    for (int i = 0; i < value.numel(); ++i) {
      const Tensor slope = (loss_after(nudges[i]) - loss_after(-nudges[i])) / (2 * h);
      worst = std::max(worst, abs(slope - reshape(parameter.grad(), {-1})[i]).item());
    }
    parameter.assign(value);
  }
  fmt::print("finite differences: {} forward passes, for {} parameters\n\n", passes,
             model.parameter_count());
  claim(worst < 1e-8, fmt::format("both give the same gradient, to within {:.0e}", worst));
}

Panel hidden_bug(const Tensor& x, const Tensor& t) {
  heading("A falling loss does not show that the gradient is right");
  // The slope of tanh is 1 − y². This rule has |y| for y²: the right sign, but the wrong size.
  const auto faulty_tanh = custom_op(
      "faulty_tanh", [](const Tensor& z) { return tanh(z); },
      [](const Tensor& upstream, const Tensor& y, const Tensor&) {
        return upstream * (1 - abs(y));
      });
  const auto true_tanh = [](const Tensor& z) { return tanh(z); };
  const Tensor start = randn({16, 1});

  Panel panel({.title = "A wrong gradient still learns",
               .x = {"step"},
               .y = {.label = "loss", .log = true}});
  const auto check_and_train = [&](const auto& activation, const std::string& label, bool dashed) {
    const Tensor w = variable(start, "w"), v = variable(zeros({1, 16}), "v");
    const auto loss = [&] {
      return nn::mse_loss(matmul(activation(matmul(x, transpose(w))), transpose(v)), t);
    };
    const nn::SGD optimizer({w, v}, {.lr = 0.03, .momentum = 0.5});
    std::vector<double> losses(500);
    for (double& value : losses) value = descend(optimizer, loss());
    panel.line(losses, {.label = label, .dashed = dashed});
    claim(losses.back() < losses.front() / 5,
          fmt::format("with the {}, the loss falls from {:.3f} to {:.4f}", label, losses.front(),
                      losses.back()));
    return gradcheck(loss, {w, v});
  };
  const GradcheckReport sound = check_and_train(true_tanh, "right rule", false);
  const GradcheckReport faulty = check_and_train(faulty_tanh, "wrong rule", true);
  fmt::print("\n{}\n\n{}\n\n", sound, faulty);
  claim(sound.ok(), "gradcheck passes the right rule");
  claim(faulty.op_at_fault == "faulty_tanh", "gradcheck fails the wrong rule, and names it");
  return panel;
}

}  // namespace

void lesson() {
  const Tensor x = reshape(linspace(-2, 2, 20), {-1, 1}), t = sin(1.5 * x);
  const Panel errors = error_against_step();
  cost(x, t);
  const Panel losses = hidden_bug(x, t);
  plot::write_svg({errors, losses}, picture("08_gradient_checking.svg"));
}
