// Times the readers, the exports and the work of the table commands, at a usual size and at ten
// times that. It exits 1 if one takes over twenty times as long. Its argument is a scratch folder.
#include <chrono>
#include <fstream>
#include <functional>
#include <gradus/io.hpp>
#include <gradus/nn.hpp>
#include <gradus/plot.hpp>

using namespace gradus;

namespace {

using Path = std::filesystem::path;
using Job = std::function<void()>;

Table table_of(std::int64_t rows, std::int64_t columns) {
  std::vector<Column> all;
  for (std::int64_t i = 0; i < columns; ++i) {
    all.push_back(Column::of_numbers(fmt::format("x{}", i),
                                     (round(100 * randn({rows}, f64)) / 100).to_vector<double>()));
  }
  std::vector<std::string> kinds;
  for (const double x : all[0].numbers) kinds.emplace_back(x > 0 ? "high" : "low");
  all.push_back(Column::of_text("kind", kinds));
  return Table(all);
}

nn::MLP deep_model(std::int64_t layers) {
  return nn::MLP(std::vector<std::int64_t>(layers + 1, 8));
}

// Gives each job's name and the job to `time`, with `n` times the usual amount to do.
void each_job(std::int64_t n, const Path& file,
              const std::function<void(const std::string&, const Job&)>& time) {
  const Tensor values = randn({n * 1000, 1000});
  time("save_npy, 4 MB", [&] { save_npy(values, file); });
  time("load_npy", [&] { load_npy(file); });

  const nn::MLP model = deep_model(100 * n);
  const nn::Adam optimizer(model.parameters());
  const Tensor x = randn({4, 8});
  time("construct 100 layers", [&] { deep_model(100 * n); });
  time("call them one by one", [&] {
    struct Loop : nn::Module {
      explicit Loop(const nn::MLP& all) : layers(child("layers", all)) {}
      Tensor forward(const Tensor& input) const override {
        Tensor y = input;
        for (std::int64_t i = 0; i < layers.size(); ++i) y = layers[i](y);
        return y;
      }
      nn::MLP layers;
    };
    const Loop loop(model);
    for (int i = 0; i < 10; ++i) loop(x);
  });
  time("clone", [&] { static_cast<void>(model.clone()); });
  time("summary", [&] { nn::summary(model, x); });
  time("draw the network", [&] { nn::to_svg(model); });
  time("save", [&] { nn::save(model, file); });
  time("load", [&] { nn::load(model, file); });
  time("save_checkpoint", [&] { nn::save_checkpoint({model, optimizer}, file); });
  time("load_checkpoint", [&] { nn::load_checkpoint({model, optimizer}, file); });

  const Tensor a = randn({10'000 * n}), b = randn({10'000 * n}), grid = randn({100, 100 * n});
  time("a line of 10,000 points", [&] { plot::to_svg({plot::Panel().line(a)}); });
  time("a scatter", [&] { plot::to_svg({plot::Panel().scatter(a, b)}); });
  time("a heat map", [&] { plot::to_svg({plot::Panel().heat_map(grid)}); });

  for (const bool is_long : {true, false}) {
    const Table table = is_long ? table_of(10'000 * n, 10) : table_of(200, 200 * n);
    const std::string size = is_long ? ", 10,000 rows" : ", 200 columns";
    std::ofstream(file) << to_csv(table);
    time("to_csv" + size, [&] { to_csv(table); });
    time("read_csv" + size, [&] { read_csv(file); });
    time("inspect" + size, [&] { to_string(table); });
    std::optional<nn::TableTraining> training;
    time("train an epoch" + size, [&] { training.emplace(table, "kind").advance(); });
    time("report" + size, [&] { training->write_report(file); });
    time("predict" + size, [&] { to_csv(training->model().predict(table)); });
  }
}

double least_ms(const Job& job) {
  double least = HUGE_VAL;
  for (int i = 0; i < 3; ++i) {
    const auto start = std::chrono::steady_clock::now();
    job();
    const std::chrono::duration<double, std::milli> ms = std::chrono::steady_clock::now() - start;
    least = std::min(least, ms.count());
  }
  return least;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 2) return 2;
  const Path file = Path(arguments[1]) / "gradus-growth";
  std::map<std::string, double> usual;
  each_job(1, file, [&](const std::string& name, const Job& job) { usual[name] = least_ms(job); });
  double worst = 0;
  each_job(10, file, [&](const std::string& name, const Job& job) {
    const double ms = least_ms(job), growth = ms / usual.at(name);
    fmt::print("{:30} {:8.2f} ms {:8.2f} ms {:6.1f}x\n", name, usual.at(name), ms, growth);
    worst = std::max(worst, growth);
  });
  std::filesystem::remove(file);
  return worst > 20 ? 1 : 0;
}
