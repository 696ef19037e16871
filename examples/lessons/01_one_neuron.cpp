// Lesson 1. One neuron, and the chain rule.
#include "course.hpp"

void lesson() {
  heading("A neuron weighs its input, adds a bias, and squashes the sum");
  const Tensor x = tensor(2.0).named("x"), t = tensor(1.0).named("t");
  const Tensor w = variable(0.5, "w"), b = variable(-1.5, "b");

  const Tensor z = (w * x + b).named("z");
  const Tensor y = sigmoid(z).named("y");
  const Tensor loss = square(y - t).named("L");

  const Explanation explanation = explain(loss);
  fmt::print("{}\n", explanation);
  explanation.write_html(picture("01_steps.html"));
  draw_graph(loss, "01_graph");

  heading("The chain rule: multiply the slopes along the path from w to L");
  const Tensor loss_by_y = 2 * (y - t);
  const Tensor y_by_z = y * (1 - y);
  const Tensor& z_by_w = x;
  const Tensor by_hand = loss_by_y * y_by_z * z_by_w;
  fmt::print("dL/dw = dL/dy · dy/dz · dz/dw = {:.4f} · {:.4f} · {:.4f} = {:.4f}\n\n", loss_by_y,
             y_by_z, z_by_w, by_hand);

  loss.backward();
  claim(agree(w.grad(), by_hand), "backward() finds the same dL/dw");
  claim(agree(b.grad(), loss_by_y * y_by_z), "dL/db is that product with dz/db = 1 at its end");

  heading("A gradient tells what a small change will do");
  const auto loss_at = [&](const Tensor& weight) { return square(sigmoid(weight * x + b) - t); };
  const Tensor change = loss_at(w + 0.001) - loss;
  const Tensor foretold = w.grad() * 0.001;
  fmt::print("adding 0.001 to w changes L by {:.7f}; dL/dw · 0.001 = {:.7f}\n\n", change, foretold);
  claim(abs(change / foretold - 1).item() < 0.01, "the two are within 1% of each other");

  const Tensor next = w - w.grad();
  claim(loss_at(next).item() < loss.item(), "a step against the gradient lowers the loss");

  const Tensor weights = linspace(-1.5, 2.5, 100), near = linspace(-0.1, 1.1, 2);
  Panel panel({.title = "The gradient is the slope of the loss", .x = {"w"}, .y = {"L"}});
  panel.line(weights, loss_at(weights), {.label = "loss"})
      .line(near, loss + w.grad() * (near - w), {.label = "slope dL/dw", .dashed = true})
      .scatter(w, loss, {.label = "now", .color = Color::orange})
      .scatter(next, loss_at(next), {.label = "after a step", .color = Color::green});
  plot::write_svg({panel}, picture("01_slope.svg"));
}
