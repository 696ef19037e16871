// Writes the pages that the browser tests open, into the folder given.
#include <gradus/nn.hpp>

using namespace gradus;

namespace {

Explanation neuron() {
  const Tensor w = variable(0.5, "w");
  const Tensor x = tensor(2.0, f64).named("x");
  const Tensor b = variable(-0.5, "b");
  const Tensor z = (w * x + b).named("z");
  const Tensor y = tanh(z).named("y");
  return explain(y);
}

Explanation shared_value() {
  const Tensor x = variable(3.0, "x");
  return explain(x * x + 2 * x, {.show_source = false});
}

Explanation small_network() {
  nn::MLP model({2, 2, 2}, nn::Sigmoid{});
  const Tensor x = tensor({{0.05, 0.1}}).named("x");
  const Tensor target = tensor({{0.01, 0.99}}).named("target");
  return explain(nn::mse_loss(model(x), target));
}

Explanation large_network() {
  nn::MLP model({784, 256, 128, 10}, nn::ReLU{});
  const Tensor images = rand({32, 784}).named("images");
  const Tensor labels = randint(10, {32}).named("labels");
  const Tensor loss = nn::cross_entropy(model(images), labels);
  return explain(loss);
}

Explanation nested_modules(int max_nodes) {
  nn::Sequential model;
  for (int block = 0; block < 2; ++block) model.push_back(nn::MLP({3, 4, 3}, nn::Tanh{}));
  const Tensor x = randn({5, 3}).named("x");
  return explain(mean(model(x) * x), {.max_nodes = max_nodes});
}

Explanation loop() {
  const Tensor w = variable(0.9, "w");
  Tensor h = variable(0.5, "start");
  for (int step = 0; step < 200; ++step) {
    h = tanh(w * h);
    for (int nudge = 0; nudge < 2; ++nudge) h = h + 0.01;
  }
  return explain(square(h));
}

Explanation hostile_name() {
  return explain(sqrt(variable(0.0, "</script><img src=x onerror=alert(1)>")));
}

// The target follows from `signal` alone, except that every tenth class is wrong.
void write_table_reports([[maybe_unused]] const std::filesystem::path& folder) {
#ifdef GRADUS_HAS_CSV
  const Tensor signal = randn({200}, f64);
  std::vector<std::string> classes;
  for (const double x : signal.to_vector<double>()) {
    classes.emplace_back((x > 0) == (classes.size() % 10 > 0) ? "<img src=x onerror=alert(1)>"
                                                              : "猫 & co");
  }
  const Table table({Column::of_numbers("noise", randn({200}).to_vector<double>()),
                     Column::of_numbers("</table><b>signal", signal.to_vector<double>()),
                     Column::of_text("kind", classes),
                     Column::of_numbers("amount", (50 + 9 * signal).to_vector<double>())});
  for (const std::string target : {"kind", "amount"}) {
    nn::TableTraining training(table, target,
                               {.ignore = {"kind", "amount"}, .layers = {{16}}, .epochs = 40});
    training.finish();
    training.write_report(folder / ("report_" + target + ".html"));
  }
#endif
}

}  // namespace

int main(int count, char** arguments) {
  const std::filesystem::path folder = count > 1 ? arguments[1] : ".";
  std::filesystem::create_directories(folder);
  manual_seed(1);
  neuron().write_html(folder / "neuron.html");
  shared_value().write_html(folder / "shared_value.html");
  small_network().write_html(folder / "small_network.html");
  large_network().write_html(folder / "large_network.html");
  nested_modules(120).write_html(folder / "nested_modules.html");
  nested_modules(12).write_html(folder / "folded_modules.html");
  loop().write_html(folder / "loop.html");
  hostile_name().write_html(folder / "hostile_name.html");
  explain(variable(1.0, "x")).write_html(folder / "lone_variable.html");
  write_table_reports(folder);
}
